# mypy: disable-error-code="misc, untyped-decorator"
# Numba's extension API has no types.
"""A Numba type for one bit of 1,024 states, with `& | ^ ~ +` and shifts as vector operations.

A slice is a row of 16 words in a C-contiguous `uint64` array. Bit `r` of word `c` is lane
`16 * r + c`.
"""

from __future__ import annotations

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WORDS = 16
LANES = 64 * WORDS

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WORDS)


class SliceType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Slice")


_SLICE = SliceType()


@register_model(SliceType)
class _SliceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


def _broadcast(builder: Any, word: Any) -> Any:
    index = ir.IntType(32)
    single = builder.insert_element(ir.Constant(_VECTOR, None), word, index(0))
    return builder.shuffle_vector(single, single, ir.Constant(ir.VectorType(index, WORDS), None))


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row(context, builder, signature, values), align=8)

    return _SLICE(array, row), emit


@intrinsic
def store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _row(context, builder, signature, values), align=8)
        return context.get_dummy_value()

    return types.none(array, row, value), emit


@intrinsic
def fill(typing: Any, word: Any) -> Any:
    """The slice with this word in every place: 0 for no lane, -1 for all."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _broadcast(builder, context.cast(builder, values[0], word, types.int64))

    return _SLICE(word), emit


@intrinsic
def is_any(typing: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        merged = _call(builder, f"llvm.vector.reduce.or.v{WORDS}i64", _WORD, values[0])
        return builder.icmp_unsigned("!=", merged, _WORD(0))

    return types.boolean(value), emit


@intrinsic
def count(typing: Any, value: Any) -> Any:
    """How many lanes are set."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counts = _call(builder, f"llvm.ctpop.v{WORDS}i64", _VECTOR, values[0])
        return _call(builder, f"llvm.vector.reduce.add.v{WORDS}i64", _WORD, counts)

    return types.int64(value), emit


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not 0."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(word), emit


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start fetching an element of a flat array, so that many cache misses overlap."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # a read, kept in cache, of data
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *flags)
        return context.get_dummy_value()

    return types.none(array, index), emit


def _define(function: Any, instruction: str) -> None:
    @type_callable(function)
    def infer(context: Any) -> Any:
        def result(left: Any, right: Any = _SLICE) -> Any:
            return _SLICE if left == right == _SLICE else None

        if instruction == "not_":
            return lambda operand: result(operand)
        return result

    @lower_builtin(function, *[SliceType] * (1 if instruction == "not_" else 2))
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if instruction == "not_":
            return builder.xor(values[0], _broadcast(builder, _WORD(-1)))
        return getattr(builder, instruction)(*values)


_define(operator.invert, "not_")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.add, "add")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")
