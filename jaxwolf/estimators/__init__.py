"""The scikit-learn faces: validate, turn `cv` into indices, call the core, store NumPy."""
