"""A numba type for a row of float32 lanes that stays in the processor's vector registers.

numba vectorises only an innermost loop, and so stores its sums to memory at every turn of the loop
around it. These operations let a kernel keep them in registers. They are plain LLVM vector
instructions, which compile for any processor. Where lanes are expected, a float32 fills them all.
Arrays are contiguous float32, indexed as if flat, and no operation checks its bounds.

numba renews a cached kernel only when the kernel's own file changes: after editing this
one, delete the `__pycache__` folders.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 32
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
# 2^x on [-1/2, 1/2], highest power first, to a relative error of 3e-6; exact at 0.
_POLYNOMIAL = (9.58285e-3, 5.590643e-2, 0.24024099, 0.69312419, 1.0)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Read the `WIDTH` numbers that start at `index`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _LANES(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write the `WIDTH` numbers that start at `index`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.none(array, types.intp, lanes), emit


@intrinsic
def fill(_: Any, value: Any) -> Any:
    """Return lanes that all hold `value`."""
    return _LANES(types.float32), _elementwise(lambda builder, lanes: lanes)


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Return a * b + c."""
    return _LANES(a, b, c), _elementwise(_multiply_add)


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    """Return the lesser of a and b."""
    return _LANES(a, b), _elementwise(_minimum)


@intrinsic
def modulus(_: Any, real: Any, imaginary: Any) -> Any:
    """Return √(real² + imaginary²)."""

    def emit(builder: Any, x: Any, y: Any) -> Any:
        return _call(builder, "sqrt", _multiply_add(builder, x, x, builder.fmul(y, y)))

    return _LANES(real, imaginary), _elementwise(emit)


@intrinsic
def alternate(_: Any, low: Any, high: Any) -> Any:
    """Return the even lanes, then the odd ones, of two rows laid end to end."""
    pair = types.UniTuple(_LANES, 2)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        masks = [_INTEGERS(list(range(phase, 2 * WIDTH, 2))) for phase in (0, 1)]
        halves = [builder.shuffle_vector(*values, mask) for mask in masks]
        return context.make_tuple(builder, pair, halves)

    return pair(_LANES, _LANES), emit


@intrinsic
def add_decay(_: Any, total: Any, value: Any, least: Any) -> Any:
    """Return total + 2^(least - value), where value ≥ least."""

    def emit(builder: Any, total: Any, value: Any, least: Any) -> Any:
        gap = _minimum(builder, builder.fsub(value, least), _FLOATS(64.0))
        # Beside this constant a float32 has no fraction, so its low bits hold -gap, rounded.
        large = _FLOATS(1.5 * 2**23 + 127)
        rounded = builder.fsub(large, gap)
        fraction = builder.fsub(builder.fsub(large, rounded), gap)
        exponent = builder.shl(builder.bitcast(rounded, _INTEGERS), _INTEGERS(23))
        power = _FLOATS(_POLYNOMIAL[0])
        for coefficient in _POLYNOMIAL[1:]:
            power = _multiply_add(builder, power, fraction, _FLOATS(coefficient))
        return _multiply_add(builder, power, builder.bitcast(exponent, _FLOATS), total)

    return _LANES(total, value, least), _elementwise(emit)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _FLOATS.as_pointer())


def _elementwise(operation: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def spread(value: Any) -> Any:
            first = builder.insert_element(_FLOATS(None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, _INTEGERS(None))

        return operation(builder, *(v if v.type == _FLOATS else spread(v) for v in values))

    return emit


def _call(builder: Any, name: str, *operands: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(operands))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, operands)


def _multiply_add(builder: Any, *operands: Any) -> Any:
    return _call(builder, "fmuladd", *operands)


def _minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)
