"""The steps of a fit as plain functions: prepare, tune, solve and calibrate."""
