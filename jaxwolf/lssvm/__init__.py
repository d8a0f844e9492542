"""The algebra of least-squares SVMs, in JAX. Knows no wolf."""
