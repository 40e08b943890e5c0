"""Loading the kernels' machine code, and compiling it where the cache has none.

Numba's own cache would cost half a second a run, the time to import Numba, and would miss edits
to the maths. So Numba only compiles. The objects are stored under a digest of their sources and
the processor, and LLVM links them in.
"""

import ctypes
import hashlib
import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite
from llvmlite import binding

from ewa_cli.devices.cache import cache_folder

Kernel = Callable[[int, int, int, int], None]  # Job, worker, ticket counter, number of tasks.

_PACKAGE = Path(__file__).parents[2]
_SOURCES = ("maths/*.py", "model/*.py", "devices/cpu/layout.py", "devices/cpu/kernels/*.py")
_SIGNATURE = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p, ctypes.c_int64] * 2)  # Releases the GIL.
_CHECK_BYTES = hashlib.sha256().digest_size
_lock = threading.Lock()


def kernel(module: str) -> Kernel:
    """The `run` function of a module in `kernels/`."""
    with _lock:
        return _linked(module)


def processor() -> tuple[str, str]:
    """The name and features to compile for. Numba's variables override them, as they do there."""
    name = os.environ.get("NUMBA_CPU_NAME")
    if name is None:
        return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    return name, os.environ.get("NUMBA_CPU_FEATURES", "")


@cache
def _linked(module: str) -> Kernel:
    symbol = f"ewa_{module}"
    engine = _engine()
    engine.add_object_file(binding.ObjectFileRef.from_data(_object_code(module, symbol)))
    engine.finalize_object()
    return _SIGNATURE(engine.get_function_address(symbol))


def _object_code(module: str, symbol: str) -> bytes:
    folder = cache_folder()
    path = folder and folder / f"{module}-{_digest()}.bin"
    if path:
        with suppress(OSError):
            stored = path.read_bytes()
            # A file that another run is still writing fails this too.
            if hashlib.sha256(stored[_CHECK_BYTES:]).digest() == stored[:_CHECK_BYTES]:
                return stored[_CHECK_BYTES:]
    _announce_compiling()
    from ewa_cli.devices.cpu.kernels.compiler import compile_kernel

    code = compile_kernel(module, _target_machine(), symbol)
    if path:
        with suppress(OSError):
            path.write_bytes(hashlib.sha256(code).digest() + code)
    return code


@cache
def _announce_compiling() -> None:
    logging.getLogger("ewa").info("Compiling kernels for this processor, once.")


@cache
def _digest() -> str:
    digest = hashlib.sha256(
        repr((llvmlite.__version__, binding.get_process_triple(), processor())).encode()
    )
    for pattern in _SOURCES:
        for source in sorted(_PACKAGE.glob(pattern)):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:20]


def _target_machine() -> binding.TargetMachine:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    name, features = processor()
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(
        name, features, opt=3, reloc="pic", codemodel="small", jit=True
    )


@cache
def _engine() -> binding.ExecutionEngine:
    # llvmlite's memory manager keeps an object's sections together, as the small code model needs.
    empty = binding.parse_assembly("")
    return binding.create_mcjit_compiler(empty, _target_machine(), use_lmm=True)
