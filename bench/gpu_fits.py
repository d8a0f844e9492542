"""Whole fits on a card: an exact one, and a million rows."""

from bench.card import REHEARSAL, show_fit


def run() -> None:
    show_fit(300 if REHEARSAL else 50_000, solver="exact")
    show_fit(600 if REHEARSAL else 10**6)
