"""What runs an optimiser: the driver, the one scan, batches of runs, and the polish."""
