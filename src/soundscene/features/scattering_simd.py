"""A vector of `WIDTH` float32 samples that numba keeps in the processor's registers.

numba vectorises a loop only along its innermost index, which sends a filter's running sums to
memory at every tap. With this type they stay in registers. LLVM splits the vector to suit the
processor, so nothing here is particular to one. No operation checks its bounds.

numba's cache does not watch this file: after changing it, delete `__pycache__` beside it.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

WIDTH = 32
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__("Vector")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


_VECTOR = _Vector()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _FLOATS.as_pointer())


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
    function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, vectors)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`load(array, index)` is `array[index : index + WIDTH]`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _VECTOR(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """`store(array, index, vector)` writes to `array[index : index + WIDTH]`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _VECTOR), build


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """`spread(value)` repeats one number."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_FLOATS(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return _VECTOR(types.float32), build


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`multiply_add(a, b, c)` is a·b + c."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "fmuladd", *arguments)

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), build


@intrinsic
def modulus(_: Any, real: Any, imaginary: Any) -> Any:
    """`modulus(real, imaginary)` is √(real² + imaginary²)."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        x, y = arguments
        return _call(builder, "sqrt", _call(builder, "fmuladd", x, x, builder.fmul(y, y)))

    return _VECTOR(_VECTOR, _VECTOR), build


@intrinsic
def alternate(_: Any, low: Any, high: Any) -> Any:
    """`alternate(low, high)` is the even samples, then the odd ones, of two vectors end to end."""
    pair = types.UniTuple(_VECTOR, 2)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        indices = ir.VectorType(ir.IntType(32), WIDTH)
        masks = [indices(list(range(phase, 2 * WIDTH, 2))) for phase in (0, 1)]
        halves = [builder.shuffle_vector(*arguments, mask) for mask in masks]
        return context.make_tuple(builder, pair, halves)

    return pair(_VECTOR, _VECTOR), build
