"""Compile the named kernel to standard output."""

import sys

from ewa_cli.devices.cpu.kernels.compiler import compile_kernel

sys.stdout.buffer.write(compile_kernel(sys.argv[1]))
