"""`WolfSearchCV`, and two feature selectors."""

from jaxwolf.search.masks import WolfSelector
from jaxwolf.search.selection import LassoSelector

__all__ = ["LassoSelector", "WolfSelector"]
