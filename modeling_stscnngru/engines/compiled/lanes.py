"""Numba types for floats held in vector registers, and for records.

Left to itself the compiler keeps small accumulators in memory, which is several times slower. LLVM maps
these types onto whatever the processor has: AVX-512, AVX2, NEON or plain floats.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    models,
    overload,
    register_jitable,
    register_model,
)

from .records import LOG2_E, WIDTH, WORDS, Record, element_of

OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": True}
FLOAT = ir.FloatType()
INT = ir.IntType(32)
_EXP2 = (0.00132647274, 0.00967151297, 0.0555073375, 0.240222421, 0.693146978, 1.0)
"""From the fifth power down, with the least greatest error: 1e-7 of the result."""
_UNROLLED = 4
"""Inputs in each turn of a layer's loop. A core that is shared runs out of instructions before multipliers."""


def compiled(kernel: Callable[..., Any]) -> Any:
    """Numba's result for a function that Python will call, with the types that its annotations give."""
    signature = tuple(_type_of(kind) for name, kind in kernel.__annotations__.items() if name != "return")
    dispatcher = helper(kernel)
    dispatcher.compile(signature)
    return dispatcher.overloads[signature]


def helper(function: Callable[..., Any]) -> Any:
    """A function that only kernels may call. With no reference counting, it may not allocate."""
    return numba.njit(**OPTIONS)(function)


def callable_from_kernels(function: Callable[..., Any]) -> None:
    """Like `helper`, but the function stays plain Python for everyone else."""
    register_jitable(**OPTIONS, forceinline=len(function.__code__.co_code) < 400)(function)


class RecordType(types.Type):
    def __init__(self, kind: type[Record], name: str = "") -> None:
        self.fields = kind.__annotations__
        super().__init__(name=name or kind.__name__)


def _type_of(annotation: Any) -> Any:
    if element := element_of(annotation):
        return types.CPointer(numba.from_dtype(element))
    return {int: types.int64, bool: types.boolean}.get(annotation) or RecordType(annotation)


@register_model(RecordType)
class _RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: RecordType) -> None:
        super().__init__(manager, kind, ir.IntType(64).as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:  # type: ignore[override]
        return _type_of(record.fields[name])


@lower_getattr_generic(RecordType)
def _field(context: Any, builder: Any, record: RecordType, pointer: Any, name: str) -> Any:
    model = context.data_model_manager[_type_of(record.fields[name])]
    place = builder.gep(pointer, [INT(list(record.fields).index(name))])
    value = builder.load(builder.bitcast(place, model.get_data_type().as_pointer()))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return model.from_data(builder, value)


def _rows_at_once(typing: Any) -> Any:
    """That of the target. The build gives this constant its value, after the loops are typed."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        module = builder.module
        rows = module.globals.get("rows_at_once") or ir.GlobalVariable(module, ir.IntType(64), "rows_at_once")
        rows.linkage = "weak"
        rows.initializer = rows.value_type(0)
        return builder.load(rows)

    return types.int64(), generate


def _offset(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(args[0], [context.cast(builder, args[1], signature.args[1], types.intp)])


def _sized(typing: Any, pointer: Any, count: Any) -> Any:
    """The values at a pointer as an array, which has a length."""
    kind = types.Array(pointer.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        size = context.get_constant(types.intp, pointer.dtype.bitwidth // 8)
        context.populate_array(array, data=args[0], shape=[args[1]], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return kind(pointer, count), generate


def _prefetch(typing: Any, pointer: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, INT, INT, INT])
        address = builder.bitcast(_offset(context, builder, signature, args), cgutils.voidptr_t)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, INT(0), INT(3), INT(1)])  # to read, into every cache, as data

    return types.void(pointer, index), generate


class Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(name=f"Lanes{count}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(FLOAT, kind.count))


def repeated(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(ir.Undefined), value, INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT, count)(None))


def _lanes(context: Any, builder: Any, value: Any, kind: Any, count: int) -> Any:
    """The value itself, or a number in every lane."""
    if isinstance(kind, Lanes):
        return value
    return repeated(builder, context.cast(builder, value, kind, types.float32), count)


def _address(context: Any, builder: Any, signature: Any, args: Any, count: int) -> Any:
    values = ir.VectorType(context.get_data_type(signature.args[0].dtype), count)
    return builder.bitcast(_offset(context, builder, signature, args), values.as_pointer())


def loader(count: int) -> Any:
    """Of floats or bytes, from a pointer and a position."""

    @intrinsic
    def operation(typing: Any, pointer: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            values = builder.load(_address(context, builder, signature, args, count), align=1)
            convert = {types.int8: builder.sitofp, types.uint8: builder.uitofp}.get(pointer.dtype)
            return convert(values, ir.VectorType(FLOAT, count)) if convert else values

        return Lanes(count)(pointer, index), generate

    return operation


def _store(typing: Any, pointer: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, value.count), align=1)

    return types.void(pointer, index, value), generate


def products(rows: int, register: int) -> Any:
    """Some rows of inputs times a panel: `WIDTH` biases, and then as many weights for each input.

    The weights are loaded a `register` of floats at a time, or the sums would not all stay in the others.
    """
    lanes = ir.VectorType(FLOAT, register)
    parts = range(0, WIDTH, register)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        panel, x, inputs, out, outputs = args
        number = inputs.type

        def at(pointer: Any, index: int) -> Any:
            return builder.bitcast(builder.gep(pointer, [INT(index)]), lanes.as_pointer())

        def add_input(weights: Any, values: list[Any]) -> None:
            factors = [repeated(builder, builder.load(value), register) for value in values]
            for part in parts:
                loaded = builder.load(at(weights, part), align=4)
                for summed, factor in zip(sums[part], factors, strict=True):
                    product = builder.fmul(factor, loaded, flags=["contract"])
                    builder.store(builder.fadd(builder.load(summed), product, flags=["contract"]), summed)

        biases = {part: builder.load(at(panel, part), align=4) for part in parts}
        sums = {part: [cgutils.alloca_once_value(builder, biases[part]) for _ in range(rows)] for part in parts}
        starts = [builder.gep(x, [builder.mul(inputs, number(row))]) for row in range(rows)]
        whole = builder.and_(inputs, number(-_UNROLLED))
        for first, last, count in ((number(0), whole, _UNROLLED), (whole, inputs, 1)):
            with cgutils.for_range_slice(builder, first, last, number(count)) as (start, _):
                for k in (builder.add(start, number(more)) for more in range(count)):
                    weights = builder.gep(panel, [builder.mul(builder.add(k, number(1)), number(WIDTH))])
                    add_input(weights, [builder.gep(row, [k]) for row in starts])
        for row in range(rows):
            place = builder.gep(out, [builder.mul(outputs, number(row))])
            for part in parts:
                builder.store(builder.load(sums[part][row]), at(place, part), align=4)

    return intrinsic(
        lambda typing, panel, x, inputs, out, outputs: (types.void(panel, x, inputs, out, outputs), generate)
    )


def call(builder: Any, name: str, x: Any) -> Any:
    """One of LLVM's own functions."""
    full_name = f"llvm.{name}.v{x.type.count}{x.type.element.intrinsic_name}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, ir.FunctionType(x.type, [x.type]), full_name), [x]
    )


def _unary(emit: Callable[[Any, Any], Any], count: int = 0, result: Any = None) -> Any:
    """With `count`, it takes a number."""

    @intrinsic
    def operation(typing: Any, x: Any) -> Any:
        kind = result or (Lanes(count) if count else x)
        return kind(x), lambda context, builder, _, args: emit(builder, _lanes(context, builder, args[0], x, count))

    return operation


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def operation(typing: Any, x: Any, y: Any) -> Any:
        kind = x if isinstance(x, Lanes) else y

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(
                builder, *(_lanes(context, builder, *each, kind.count) for each in zip(args, (x, y), strict=True))
            )

        return kind(x, y), generate

    return operation


def _arithmetic(name: str, *operators: Any) -> None:
    operation = _binary(lambda builder, x, y: getattr(builder, name)(x, y, flags=["contract"]))
    for each in operators:
        overload(each)(lambda x, y: (lambda x, y: operation(x, y)) if Lanes in (type(x), type(y)) else None)


_arithmetic("fadd", operator.add, operator.iadd)
_arithmetic("fsub", operator.sub)
_arithmetic("fmul", operator.mul)
_arithmetic("fdiv", operator.truediv)


def _larger(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)


def _smaller(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", x, y), x, y)


def _larger_bits(builder: Any, x: Any, y: Any) -> Any:
    """Right where `y` is not negative. With floats, LLVM would use masks against zero or memory, which are slow."""
    ints = [builder.bitcast(each, ir.VectorType(INT, x.type.count)) for each in (x, y)]
    return builder.bitcast(builder.select(builder.icmp_signed(">", *ints), *ints), x.type)


def _fold(builder: Any, x: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine the halves until one number is left."""
    while (half := x.type.count // 2) > 0:
        picks = (ir.VectorType(INT, half)(list(range(start, start + half))) for start in (0, half))
        x = combine(*(builder.shuffle_vector(x, x, pick) for pick in picks))
    return builder.extract_element(x, INT(0))


def _exp2(builder: Any, x: Any) -> Any:
    """2^x = 2^n 2^r with |r| <= 1/2, and 2^r by a polynomial. The clamp keeps clear of slow subnormal numbers."""
    floats = x.type
    ints = ir.VectorType(INT, x.type.count)
    x = _smaller(builder, _larger(builder, x, floats(-58.0)), floats(58.0))
    rounder = floats(1.5 * 2**23 + 127)  # adding it rounds to a whole number, and leaves 2^n's exponent in the low bits
    rounded = builder.fadd(x, rounder)
    r = builder.fsub(x, builder.fsub(rounded, rounder))
    series = floats(_EXP2[0])
    for coefficient in _EXP2[1:]:
        series = builder.fadd(builder.fmul(series, r, flags=["contract"]), floats(coefficient), flags=["contract"])
    power = builder.shl(builder.bitcast(rounded, ints), ints(23))
    return builder.fmul(series, builder.bitcast(power, floats), flags=["contract"])


def _lanes_from(typing: Any, x: Any, least: Any) -> Any:
    """A bit for each lane that is at least a number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        passing = builder.fcmp_ordered(">=", args[0], repeated(builder, args[1], x.count))
        return builder.zext(builder.bitcast(passing, ir.IntType(x.count)), ir.IntType(64))

    return types.int64(x, types.float32), generate


_words = ir.VectorType(FLOAT, WORDS)
rows_at_once: Any = intrinsic(_rows_at_once)
after: Any = intrinsic(lambda typing, pointer, index: (pointer(pointer, index), _offset))
sized: Any = intrinsic(_sized)
prefetch: Any = intrinsic(_prefetch)
store: Any = intrinsic(_store)
lanes_from: Any = intrinsic(_lanes_from)
lowest_bit: Any = intrinsic(
    lambda typing, x: (x(x), lambda context, builder, _, args: builder.cttz(args[0], cgutils.true_bit))
)
load, load_words = loader(WIDTH), loader(WORDS)
full, full_words = (_unary(lambda builder, x: x, count) for count in (WIDTH, WORDS))
counting = _unary(lambda builder, start: builder.fadd(start, _words([float(lane) for lane in range(WORDS)])), WORDS)
exp2 = _unary(_exp2)
exp = _unary(lambda builder, x: _exp2(builder, builder.fmul(x, x.type(LOG2_E))))
relu = _unary(lambda builder, x: _larger_bits(builder, x, x.type(None)))
at_least = _binary(_larger_bits)
root = _unary(lambda builder, x: call(builder, "sqrt", x))
absolute = _unary(lambda builder, x: call(builder, "fabs", x))
total = _unary(lambda builder, x: _fold(builder, x, builder.fadd), result=types.float32)
largest = _unary(lambda builder, x: _fold(builder, x, lambda a, b: _larger(builder, a, b)), result=types.float32)
maximum, minimum = _binary(_larger), _binary(_smaller)
