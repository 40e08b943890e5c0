"""From voxels and a look to lattices of Gaussian kernels."""
