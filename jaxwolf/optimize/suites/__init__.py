"""The problems that reviewers ask for: CEC 2017, CEC 2022 and four engineering designs."""

from jaxwolf.optimize.suites.cec import cec2017, cec2022
from jaxwolf.optimize.suites.designs import design

__all__ = ["cec2017", "cec2022", "design"]
