"""`WolfSearchCV`, and the selector of the GSL pipeline."""

from jaxwolf.search.selection import LassoSelector

__all__ = ["LassoSelector"]
