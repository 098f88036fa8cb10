"""Numba types for floats held in vector registers, and plain pointers to arrays.

Left to itself the compiler keeps small accumulators in memory, which is several times slower. LLVM maps
these types onto whatever the processor has: AVX-512, AVX2, NEON or plain floats.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_jitable, register_model

from . import source_version

WIDTH, WORDS = 32, 16
"""The two sizes: a layer's units, and the words of a sentence that are matched at once."""
_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_FLOAT = ir.FloatType()
_INT = ir.IntType(32)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile without the GIL or reference counting (so it may not allocate), and keep the result on disk."""
    function.__qualname__ += f"_{source_version()}"  # it names the cache's files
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


def _pointer_type(kind: Any) -> Any:
    if isinstance(kind, types.NamedTuple | types.NamedUniTuple):
        return types.BaseTuple.from_types([_pointer_type(each) for each in kind], kind.instance_class)
    return types.CPointer(kind.dtype) if isinstance(kind, types.Array) else kind


def _pointer(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if isinstance(kind, types.NamedTuple | types.NamedUniTuple):
        parts = zip(cgutils.unpack_tuple(builder, value), kind, strict=True)
        return context.make_tuple(builder, _pointer_type(kind), [_pointer(context, builder, *each) for each in parts])
    return context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value


def _pointers(typing: Any, arrays: Any) -> Any:
    """A contiguous array, or each of a named tuple's, as a pointer that takes flat positions.

    An array is passed as seven values, and tests each position for a minus sign.
    """
    return _pointer_type(arrays)(arrays), lambda context, builder, _, args: _pointer(context, builder, args[0], arrays)


def _offset(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(args[0], [context.cast(builder, args[1], signature.args[1], types.intp)])


def _prefetch(typing: Any, pointer: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        address = builder.bitcast(_offset(context, builder, signature, args), cgutils.voidptr_t)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # to read, into every cache, as data

    return types.void(pointer, index), generate


class _Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(name=f"Lanes{count}")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(_FLOAT, kind.count))


def _repeated(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, count)(None))


def _lanes(context: Any, builder: Any, value: Any, kind: Any, count: int) -> Any:
    """The value itself, or a number in every lane."""
    if isinstance(kind, _Lanes):
        return value
    return _repeated(builder, context.cast(builder, value, kind, types.float32), count)


def _address(context: Any, builder: Any, signature: Any, args: Any, count: int) -> Any:
    values = ir.VectorType(context.get_data_type(signature.args[0].dtype), count)
    return builder.bitcast(_offset(context, builder, signature, args), values.as_pointer())


def _loader(count: int) -> Any:
    """Of floats or bytes, from a pointer and a position."""

    @intrinsic
    def operation(typing: Any, pointer: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            values = builder.load(_address(context, builder, signature, args, count), align=1)
            convert = {types.int8: builder.sitofp, types.uint8: builder.uitofp}.get(pointer.dtype)
            return convert(values, ir.VectorType(_FLOAT, count)) if convert else values

        return _Lanes(count)(pointer, index), generate

    return operation


def _store(typing: Any, pointer: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, value.count), align=1)

    return types.void(pointer, index, value), generate


def _on_integers(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """An operation between `WORDS` int32 values, from a pointer and a position, and one integer."""

    @intrinsic
    def operation(typing: Any, pointer: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            values = builder.load(_address(context, builder, signature, args, WORDS), align=1)
            found = emit(builder, values, _repeated(builder, context.cast(builder, args[2], value, types.int32), WORDS))
            return (builder.uitofp if found.type.element.width == 1 else builder.sitofp)(found, _words)

        return _Lanes(WORDS)(pointer, index, value), generate

    return operation


def _call(builder: Any, name: str, x: Any) -> Any:
    """One of LLVM's own functions."""
    full_name = f"llvm.{name}.v{x.type.count}{x.type.element.intrinsic_name}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, ir.FunctionType(x.type, [x.type]), full_name), [x]
    )


def _unary(emit: Callable[[Any, Any], Any], count: int = 0, result: Any = None) -> Any:
    """With `count`, it takes a number."""

    @intrinsic
    def operation(typing: Any, x: Any) -> Any:
        kind = result or (_Lanes(count) if count else x)
        return kind(x), lambda context, builder, _, args: emit(builder, _lanes(context, builder, args[0], x, count))

    return operation


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def operation(typing: Any, x: Any, y: Any) -> Any:
        kind = x if isinstance(x, _Lanes) else y

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(
                builder, *(_lanes(context, builder, *each, kind.count) for each in zip(args, (x, y), strict=True))
            )

        return kind(x, y), generate

    return operation


def _arithmetic(name: str, *operators: Any) -> None:
    operation = _binary(lambda builder, x, y: getattr(builder, name)(x, y, flags=["contract"]))
    for each in operators:
        overload(each)(lambda x, y: (lambda x, y: operation(x, y)) if _Lanes in (type(x), type(y)) else None)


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
    floats = x.type
    ints = ir.VectorType(_INT, x.type.count)
    x = _smaller(builder, _larger(builder, x, floats(-40.0)), floats(40.0))
    n = _call(builder, "rint", builder.fmul(x, floats(1.4426950408889634)))
    r = builder.fsub(x, builder.fmul(n, floats(0.6931471805599453), flags=["contract"]), flags=["contract"])
    series = floats(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 0.5, 1.0, 1.0):
        series = builder.fadd(builder.fmul(series, r, flags=["contract"]), floats(coefficient), flags=["contract"])
    power = builder.shl(builder.add(builder.fptosi(n, ints), ints(127)), ints(23))
    return builder.fmul(series, builder.bitcast(power, floats))


_words = ir.VectorType(_FLOAT, WORDS)
pointers: Any = intrinsic(_pointers)
after: Any = intrinsic(lambda typing, pointer, index: (pointer(pointer, index), _offset))
prefetch: Any = intrinsic(_prefetch)
store: Any = intrinsic(_store)
load, load_words = _loader(WIDTH), _loader(WORDS)
full, full_words = (_unary(lambda builder, x: x, count) for count in (WIDTH, WORDS))
counting = _unary(lambda builder, start: builder.fadd(start, _words([float(lane) for lane in range(WORDS)])), WORDS)
exp = _unary(_exp)
root = _unary(lambda builder, x: _call(builder, "sqrt", x))
absolute = _unary(lambda builder, x: _call(builder, "fabs", x))
total = _unary(lambda builder, x: _fold(builder, x, builder.fadd), result=types.float32)
largest = _unary(lambda builder, x: _fold(builder, x, lambda a, b: _larger(builder, a, b)), result=types.float32)
maximum, minimum = _binary(_larger), _binary(_smaller)
equal = _on_integers(lambda builder, x, y: builder.icmp_signed("==", x, y))
common_bits = _on_integers(lambda builder, x, y: _call(builder, "ctpop", builder.and_(x, y)))
