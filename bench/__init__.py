"""Benchmarks. Each module's `run()` prints Markdown tables."""
