"""CuPy RawKernels."""
