"""The one place where wolves meet kernels."""
