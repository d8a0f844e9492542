"""Ten million rows on a card."""

from bench.card import REHEARSAL, show_fit


def run() -> None:
    show_fit(600 if REHEARSAL else 10**7)
