"""Optimisers as pure ask/tell functions, and the one loop that runs them. Knows no kernel."""
