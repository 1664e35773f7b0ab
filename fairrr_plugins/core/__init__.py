"""The method itself: arrays in, arrays out, on NumPy and SciPy alone."""
