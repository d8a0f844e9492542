"""Optimisers as pure ask/tell functions, and the one loop that runs them. Knows no kernel."""

from jaxwolf.optimize.ask_tell import AskTell
from jaxwolf.optimize.space import Choice, Integer, Log

__all__ = ["AskTell", "Choice", "Integer", "Log"]
