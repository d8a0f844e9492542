"""Optimisers or models x problems x seeds, with the statistics, tables and plots to report them."""

from jaxwolf.studies.function import Function
from jaxwolf.studies.tuning import Tuning

__all__ = ["Function", "Tuning"]
