"""The CPU's loops. Only a first run imports this package, and with it Numba."""
