"""The CPU and the GPU, behind one small interface."""
