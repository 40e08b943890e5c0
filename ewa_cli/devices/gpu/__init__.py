"""CUDA kernels through CuPy. Only `card` imports it."""
