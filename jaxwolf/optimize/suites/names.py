"""The built-in problems by name."""

import re

from jaxwolf.optimize.functions import FUNCTIONS, Landscape, landscape
from jaxwolf.optimize.suites.cec import CECFunction, cec2017, cec2022
from jaxwolf.optimize.suites.definitions import SUITES
from jaxwolf.optimize.suites.designs import DESIGNS, Design
from jaxwolf.options import check_choice

NAMES = (*FUNCTIONS, *DESIGNS, "cec2017", "cec2022", "cec2017-f1", "cec2022-f1")
CEC_NAME = re.compile(r"cec(2017|2022)(?:-f(\d+))?")
WITHDRAWN = (2017, 2)


def is_problem_name(name: str) -> bool:
    return name in NAMES or bool(CEC_NAME.fullmatch(name))


def by_problem_name(
    name: str, n_dims: int | None = None, shift: float = 0.0, rotate: bool = False
) -> list[Landscape | CECFunction | Design]:
    """One problem, or a whole suite. CEC 2022 has 10 dimensions by default, and the others 30."""
    if name in FUNCTIONS:
        return [landscape(name, n_dims or 30, shift=shift, rotate=rotate)]
    if not (match := CEC_NAME.fullmatch(name)):
        check_choice("A problem's name", name, NAMES)
        return [DESIGNS[name]]
    year = int(match[1])
    numbers = [number for number in SUITES[year].forms if (year, number) != WITHDRAWN]
    build, usual_dims = (cec2017, 30) if year == 2017 else (cec2022, 10)
    return [build(n, n_dims or usual_dims) for n in ([int(match[2])] if match[2] else numbers)]
