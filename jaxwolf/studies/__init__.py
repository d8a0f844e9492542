"""Optimisers x problems x seeds, with the statistics, tables and plots to report them."""

from jaxwolf.studies.problems import Function, Tuning

__all__ = ["Function", "Tuning"]
