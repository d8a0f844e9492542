"""The model file: its schema, and the migrations from older formats."""
