"""How far a prediction may be off: intervals and probabilities, from held-out rows."""
