"""Functions of one Gaussian, one cell or one pixel, written once for both devices."""
