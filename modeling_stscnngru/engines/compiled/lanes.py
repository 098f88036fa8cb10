"""A numba type for 32 floats held in vector registers.

Left to itself the compiler keeps small accumulators in memory, which is several times slower. LLVM maps
this type onto whatever the processor has: AVX-512, AVX2, NEON or plain floats. Numba's disk cache does
not notice changes to this file, so touch the kernels' files after editing it.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_jitable, register_model

WIDTH = 32
_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(_FLOAT, WIDTH), ir.VectorType(_INT, WIDTH)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile without the GIL or reference counting (so it may not allocate), and keep the result on disk."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no writable folder for the cache
        return numba.njit(**_OPTIONS)(function)


def helper(function: Callable[..., Any]) -> Any:
    """A function that only kernels may call. It compiles sooner with no entry point for Python."""
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
    return numba.njit(**options)(function)


def callable_from_kernels(function: Callable[..., Any]) -> None:
    """Like `helper`, but the function stays plain Python for everyone else."""
    register_jitable(_nrt=False, error_model="numpy", forceinline=len(function.__code__.co_code) < 400)(function)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """The value itself, or a number in every lane."""
    if kind == _LANES:
        return value
    first = builder.insert_element(_FLOATS(ir.Undefined), context.cast(builder, value, kind, types.float32), _INT(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    pointer = builder.gep(data, [context.cast(builder, args[1], signature.args[1], types.intp)])
    return builder.bitcast(pointer, ir.VectorType(context.get_data_type(signature.args[0].dtype), WIDTH).as_pointer())


def _load(typing: Any, array: Any, index: Any) -> Any:
    """32 values of a contiguous float32 or int8 array, from a flat position."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, signature, args), align=1)
        return builder.sitofp(values, _FLOATS) if array.dtype == types.int8 else values

    return _LANES(array, index), generate


def _store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(_lanes(context, builder, args[2], value), _address(context, builder, signature, args), align=1)

    return types.void(array, index, value), generate


def _on_integers(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """An operation between 32 values of an int32 array, from a flat position, and one integer."""

    @intrinsic
    def operation(typing: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            one = builder.insert_element(
                _INTS(ir.Undefined), context.cast(builder, args[2], value, types.int32), _INT(0)
            )
            values = builder.load(_address(context, builder, signature, args), align=1)
            return emit(builder, values, builder.shuffle_vector(one, one, _INTS(None)))

        return _LANES(array, index, value), generate

    return operation


def _common_bits(builder: Any, x: Any, y: Any) -> Any:
    count = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_INTS, [_INTS]), f"llvm.ctpop.v{WIDTH}i32")
    return builder.sitofp(builder.call(count, [builder.and_(x, y)]), _FLOATS)


def _unary(emit: Callable[[Any, Any], Any], result: Any = _LANES) -> Any:
    @intrinsic
    def operation(typing: Any, x: Any) -> Any:
        return result(x), lambda context, builder, _, args: emit(builder, _lanes(context, builder, args[0], x))

    return operation


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def operation(typing: Any, x: Any, y: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, *(_lanes(context, builder, *each) for each in zip(args, (x, y), strict=True)))

        return _LANES(x, y), generate

    return operation


def _arithmetic(name: str, *operators: Any) -> None:
    operation = _binary(lambda builder, x, y: getattr(builder, name)(x, y, flags=["contract"]))
    for each in operators:
        overload(each)(lambda x, y: (lambda x, y: operation(x, y)) if _LANES in (x, y) else None)


_arithmetic("fadd", operator.add, operator.iadd)
_arithmetic("fsub", operator.sub)
_arithmetic("fmul", operator.mul)
_arithmetic("fdiv", operator.truediv)


def _larger(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)


def _smaller(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", x, y), x, y)


def _fold(builder: Any, x: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine the halves until one number is left."""
    while (half := x.type.count // 2) > 0:
        picks = (ir.VectorType(_INT, half)(list(range(start, start + half))) for start in (0, half))
        x = combine(*(builder.shuffle_vector(x, x, pick) for pick in picks))
    return builder.extract_element(x, _INT(0))


def _exp(builder: Any, x: Any) -> Any:
    """e^x = 2^n e^r with |r| <= ln(2) / 2, and e^r by its series. The clamp keeps clear of slow subnormal numbers."""
    x = _smaller(builder, _larger(builder, x, _FLOATS(-40.0)), _FLOATS(40.0))
    rint = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_FLOATS, [_FLOATS]), f"llvm.rint.v{WIDTH}f32")
    n = builder.call(rint, [builder.fmul(x, _FLOATS(1.4426950408889634))])
    r = builder.fsub(x, builder.fmul(n, _FLOATS(0.6931471805599453), flags=["contract"]), flags=["contract"])
    series = _FLOATS(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 0.5, 1.0, 1.0):
        series = builder.fadd(builder.fmul(series, r, flags=["contract"]), _FLOATS(coefficient), flags=["contract"])
    power = builder.shl(builder.add(builder.fptosi(n, _INTS), _INTS(127)), _INTS(23))
    return builder.fmul(series, builder.bitcast(power, _FLOATS))


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
full = _unary(lambda builder, x: x)
counting = _unary(lambda builder, start: builder.fadd(start, _FLOATS([float(lane) for lane in range(WIDTH)])))
exp = _unary(_exp)
absolute = _unary(
    lambda builder, x: builder.bitcast(builder.and_(builder.bitcast(x, _INTS), _INTS(0x7FFFFFFF)), _FLOATS)
)
total = _unary(lambda builder, x: _fold(builder, x, builder.fadd), types.float32)
largest = _unary(lambda builder, x: _fold(builder, x, lambda a, b: _larger(builder, a, b)), types.float32)
maximum, minimum = _binary(_larger), _binary(_smaller)
equal = _on_integers(lambda builder, x, y: builder.uitofp(builder.icmp_signed("==", x, y), _FLOATS))
common_bits = _on_integers(_common_bits)
