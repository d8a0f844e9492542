"""`WolfForecaster`: from a series to windows, and back to dated forecasts."""
