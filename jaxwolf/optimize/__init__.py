"""Optimisers as pure ask/tell functions, and the one loop that runs them. Knows no kernel."""

import lazy_loader

# The names in __init__.pyi are imported on first use: a fit needs none of them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
