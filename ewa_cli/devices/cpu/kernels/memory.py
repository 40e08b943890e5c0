"""Records and raw pointers in Numba, and moving lanes to and from memory.

Kernels see no arrays: nothing is reference-counted or allocated, so their machine code runs
without Numba.
"""

import ctypes
import operator
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)

from ewa_cli.devices.cpu.kernels.lanes import FLOATS, I32, INTS, Code, shuffle, widened
from ewa_cli.devices.cpu.layout import LANES
from ewa_cli.maths import primitives
from ewa_cli.maths.records import Element, Record, fields

_BYTE = ir.IntType(8)
_I64 = ir.IntType(64)


class RecordPointer(types.Type):
    """The address of a record that no kernel writes. Indexing it steps through an array."""

    def __init__(self, layout: type[Record]) -> None:
        super().__init__(f"record({layout.__name__})")
        self.layout = layout


@register_model(RecordPointer)
class _RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pointer: RecordPointer) -> None:
        super().__init__(manager, pointer, _BYTE.as_pointer())


def _field_type(kind: Any) -> types.Type:
    if isinstance(kind, Element):
        named = isinstance(kind.kind, str)
        return types.CPointer(getattr(types, str(kind.kind))) if named else _field_type(kind.kind)
    return {float: types.float32, int: types.int32}.get(kind) or RecordPointer(kind)


@infer_getattr
class _Fields(AttributeTemplate):
    key = RecordPointer

    def generic_resolve(self, pointer: RecordPointer, name: str) -> types.Type:
        return _field_type(fields(pointer.layout)[name])


@lower_getattr_generic(RecordPointer)
def _field(context: Any, builder: Any, pointer: RecordPointer, base: Code, name: str) -> Code:
    kind = fields(pointer.layout)[name]
    code = context.get_value_type(_field_type(kind))
    address = builder.gep(base, [_I64(getattr(pointer.layout, name).offset)])
    if kind not in (float, int) and not (isinstance(kind, Element) and kind.count is None):
        return builder.bitcast(address, code)  # It lies within the record.
    value = builder.load(builder.bitcast(address, code.as_pointer()))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@type_callable(operator.add)
def _type_offset(_: Any) -> Any:
    return lambda base, count: base if isinstance(base, types.CPointer | RecordPointer) else None


@lower_builtin(operator.add, types.CPointer, types.Integer)
@lower_builtin(operator.add, RecordPointer, types.Integer)
def _offset(context: Any, builder: Any, signature: Any, values: Sequence[Code]) -> Code:
    pointer, kind = signature.args
    count = context.cast(builder, values[1], kind, types.int64)
    if isinstance(pointer, RecordPointer):
        count = builder.mul(count, _I64(ctypes.sizeof(pointer.layout)))
    return builder.gep(values[0], [count])


type_callable(primitives.fetch)(lambda _: lambda table, index: FLOATS)


@lower_builtin(primitives.fetch, types.CPointer, types.Any)
def _fetch(context: Any, builder: Any, signature: Any, values: Sequence[Code]) -> Code:
    # Reading the indices back from memory is faster than extracting lanes, or a gather.
    spilled = cgutils.alloca_once(builder, INTS.code)
    builder.store(builder.fptosi(values[1], INTS.code), spilled)
    barrier = ir.FunctionType(ir.VoidType(), [spilled.type])
    builder.asm(barrier, "", "r", [spilled], side_effect=True)
    indices = builder.bitcast(spilled, I32.as_pointer())
    result = FLOATS.code(ir.Undefined)
    for lane in map(I32, range(LANES)):
        index = builder.zext(builder.load(builder.gep(indices, [lane])), _I64)
        result = builder.insert_element(result, builder.load(builder.gep(values[0], [index])), lane)
    return result


def _load(builder: Any, address: Code, count: int = LANES) -> Code:
    vector = ir.VectorType(address.type.pointee, count)
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=1)


def _store(builder: Any, address: Code, vector: Code) -> None:
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)


@intrinsic(prefer_literal=True)
def view_as(typing: Any, pointer: Any, name: Any) -> Any:
    """The same address, of a named scalar type or of aligned `lanes` of floats."""
    element = FLOATS if name.literal_value == "lanes" else getattr(types, name.literal_value)
    result = types.CPointer(element)

    def emit(context: Any, builder: Any, signature: Any, values: Sequence[Code]) -> Code:
        return builder.bitcast(values[0], context.get_value_type(result))

    return result(pointer, name), emit


@intrinsic
def load(typing: Any, pointer: Any) -> Any:
    """Sixteen elements: floats as they are, integers of up to 32 bits as int32."""
    element = pointer.dtype

    def emit(context: Any, builder: Any, signature: Any, values: Sequence[Code]) -> Code:
        vector = _load(builder, values[0])
        if element.bitwidth == 32:
            return vector
        return (builder.sext if element.signed else builder.zext)(vector, INTS.code)

    return (FLOATS if element == types.float32 else INTS)(pointer), emit


@intrinsic
def store(typing: Any, pointer: Any, value: Any) -> Any:
    """Write sixteen elements; narrow integers keep the low bits."""
    element = pointer.dtype

    def emit(context: Any, builder: Any, signature: Any, values: Sequence[Code]) -> None:
        lanes = FLOATS if element == types.float32 else INTS
        vector = widened(context, builder, values[1], value, lanes)
        if element.bitwidth < 32:
            vector = builder.trunc(vector, ir.VectorType(ir.IntType(element.bitwidth), LANES))
        _store(builder, values[0], vector)

    return types.void(pointer, value), emit


def _deal(builder: Any, vectors: list[Code]) -> list[Code]:
    """From 16 rows of n numbers laid end to end, to n columns."""
    count = len(vectors)
    if count == 3:
        whole = shuffle(builder, vectors[0], vectors[1], range(2 * LANES))
        rest = shuffle(builder, vectors[2], vectors[2], range(2 * LANES))
        return [shuffle(builder, whole, rest, range(c, 3 * LANES, 3)) for c in range(3)]
    for _ in range(count.bit_length() - 1):
        pairs = list(zip(vectors[::2], vectors[1::2], strict=True))
        vectors = [shuffle(builder, *p, range(odd, 2 * LANES, 2)) for odd in (0, 1) for p in pairs]
    return vectors


def _collect(builder: Any, vectors: list[Code]) -> list[Code]:
    """The inverse of `_deal`, for a power of two."""
    half = len(vectors) // 2
    zipped = [lane + side * LANES for lane in range(LANES) for side in (0, 1)]
    for _ in range(half.bit_length()):
        pairs = zip(vectors[:half], vectors[half:], strict=True)
        vectors = [shuffle(builder, *p, o) for p in pairs for o in (zipped[:LANES], zipped[LANES:])]
    return vectors


@intrinsic(prefer_literal=True)
def load_columns(typing: Any, pointer: Any, width: Any) -> Any:
    """The columns of 16 consecutive rows of floats. The width is 3 or a power of two."""
    result = types.UniTuple(FLOATS, width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Sequence[Code]) -> Code:
        starts = (builder.gep(values[0], [_I64(i * LANES)]) for i in range(result.count))
        columns = _deal(builder, [_load(builder, start) for start in starts])
        return context.make_tuple(builder, result, columns)

    return result(pointer, width), emit


@intrinsic
def gather_columns(typing: Any, pointer: Any, rows: Any) -> Any:
    """The columns of the rows of eight floats whose 16 numbers are stored at `rows`."""
    result = types.UniTuple(FLOATS, 8)

    def emit(context: Any, builder: Any, signature: Any, values: Sequence[Code]) -> Code:
        def row(lane: int) -> Code:
            number = builder.zext(builder.load(builder.gep(values[1], [_I64(lane)])), _I64)
            return _load(builder, builder.gep(values[0], [builder.mul(number, _I64(8))]), 8)

        joined = [shuffle(builder, row(i), row(i + 1), range(LANES)) for i in range(0, LANES, 2)]
        return context.make_tuple(builder, result, _deal(builder, joined))

    return result(pointer, rows), emit


@intrinsic
def store_columns(typing: Any, pointer: Any, columns: Any) -> Any:
    """Write a tuple of 2, 4, 8 or 16 columns of floats as 16 consecutive rows."""

    def emit(context: Any, builder: Any, signature: Any, values: Sequence[Code]) -> None:
        for i, vector in enumerate(_collect(builder, cgutils.unpack_tuple(builder, values[1]))):
            _store(builder, builder.gep(values[0], [_I64(i * LANES)]), vector)

    return types.void(pointer, columns), emit


@intrinsic
def store_triples(typing: Any, pointer: Any, packed: Any) -> Any:
    """Write the low three bytes of each lane, 48 in all."""

    def emit(context: Any, builder: Any, signature: Any, values: Sequence[Code]) -> None:
        octets = builder.bitcast(values[1], ir.VectorType(_BYTE, 4 * LANES))
        kept = [i for i in range(4 * LANES) if i % 4 < 3]
        _store(builder, values[0], shuffle(builder, octets, octets, kept))

    return types.void(pointer, packed), emit


@intrinsic
def transpose(typing: Any, target: Any, target_step: Any, source: Any, source_step: Any) -> Any:
    """Copy a 16×16 block of floats, rows to columns. The steps are between rows."""

    def emit(context: Any, builder: Any, signature: Any, values: Sequence[Code]) -> None:
        def row(base: int, number: int) -> Code:
            step = context.cast(builder, values[base + 1], signature.args[base + 1], types.int64)
            return builder.gep(values[base], [builder.mul(step, _I64(number))])

        columns = _deal(builder, [_load(builder, row(2, i)) for i in range(LANES)])
        for i, column in enumerate(columns):
            _store(builder, row(0, i), column)

    return types.void(target, target_step, source, source_step), emit


@intrinsic
def copy_bytes(typing: Any, target: Any, source: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Sequence[Code]) -> None:
        cgutils.raw_memcpy(builder, *values, 1)

    return types.void(target, source, types.int64), emit


@intrinsic
def prefetch(typing: Any, pointer: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Sequence[Code]) -> None:
        address = builder.bitcast(values[0], _BYTE.as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, I32, I32, I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, I32(0), I32(3), I32(1)])  # Read, keep, data.

    return types.void(pointer), emit


@intrinsic
def take_ticket(typing: Any, counter: Any) -> Any:
    """Add one to a counter that the threads share, and return what it held."""

    def emit(context: Any, builder: Any, signature: Any, values: Sequence[Code]) -> Code:
        return builder.atomic_rmw("add", values[0], _I64(1), "monotonic")

    return types.int64(counter), emit
