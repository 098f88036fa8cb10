"""Lanes of floats from arithmetic on integers, which the processor does more of at once."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from .lanes import FLOAT, INT, WIDTH, WORDS, Lanes, call, repeated

DOTS = 4
"""`dots` multiplies two rows with this many."""
_SHORTS = ir.VectorType(ir.IntType(16), 16)
_INTS = ir.VectorType(INT, WORDS)


def _load(builder: Any, pointer: Any, index: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(pointer, [index]), kind.as_pointer()), align=1)


def _with_one(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """An operation between `WORDS` int32 values, from a pointer and a position, and one integer."""

    @intrinsic
    def operation(typing: Any, pointer: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            found = emit(builder, _load(builder, args[0], args[1], _INTS), repeated(builder, args[2], WORDS))
            convert = builder.uitofp if found.type.element.width == 1 else builder.sitofp
            return convert(found, ir.VectorType(FLOAT, WORDS))

        return Lanes(WORDS)(pointer, types.intp, types.int32), generate

    return operation


def shared_bits(rows: int) -> Any:
    """The bits that `WORDS` columns of int32 values each have in common with another column, over up to 7 rows."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, own, other, stride = args
        counts = ir.VectorType(ir.IntType(8), 4 * WORDS)(None)  # a byte at a time, as AVX2 and NEON count
        for _ in range(rows):
            theirs = repeated(builder, _load(builder, pointer, other, INT), WORDS)
            both = builder.and_(_load(builder, pointer, own, _INTS), theirs)
            counts = builder.add(counts, call(builder, "ctpop", builder.bitcast(both, counts.type)))
            pointer = builder.gep(pointer, [stride])
        summed = builder.lshr(builder.mul(builder.bitcast(counts, _INTS), _INTS(0x01010101)), _INTS(24))
        return builder.sitofp(summed, ir.VectorType(FLOAT, WORDS))

    return intrinsic(lambda typing, pointer, own, other, stride: (Lanes(WORDS)(pointer, own, other, stride), generate))


def _widen(typing: Any, shorts: Any, given: Any, index: Any) -> Any:
    """Copies `WIDTH` int8 values to int16, at the same position."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.VectorType(_SHORTS.element, WIDTH)
        values = builder.sext(_load(builder, args[1], args[2], ir.VectorType(ir.IntType(8), WIDTH)), kind)
        builder.store(values, builder.bitcast(builder.gep(args[0], [args[2]]), kind.as_pointer()), align=1)

    return types.void(shorts, given, index), generate


def _add_picks(builder: Any, x: Any, y: Any, picks: list[int], step: int = 1) -> Any:
    """Some lanes of x and y, each added to the one `step` later."""
    orders = (ir.VectorType(INT, len(picks))([pick + more for pick in picks]) for more in (0, step))
    return builder.add(*(builder.shuffle_vector(x, y, order) for order in orders))


def _dots(typing: Any, two: Any, others: Any, width: Any) -> Any:
    """For each of two rows of int16 values, its exact products with `DOTS` others."""
    result = types.UniTuple(Lanes(DOTS), 2)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        size = args[2]
        sums = [[cgutils.alloca_once_value(builder, ir.VectorType(INT, 8)(None)) for _ in range(DOTS)] for _ in "ab"]

        def part(pointer: Any, row: int, start: Any) -> Any:
            place = builder.add(builder.mul(size, size.type(row)), start)
            return builder.sext(_load(builder, pointer, place, _SHORTS), _INTS)

        with cgutils.for_range_slice(builder, size.type(0), size, size.type(_SHORTS.count)) as (start, _):
            for i, row in enumerate(sums):
                for j, summed in enumerate(row):
                    products = builder.mul(part(args[0], i, start), part(args[1], j, start))
                    pairs = _add_picks(builder, products, products, list(range(0, 16, 2)))  # one instruction on x86
                    builder.store(builder.add(builder.load(summed), pairs), summed)
        found = []
        for row in sums:
            parts = [builder.load(summed) for summed in row]
            while len(parts) > 1:  # within each half of a register, which is cheaper
                neighbours = zip(parts[::2], parts[1::2], strict=True)
                parts = [_add_picks(builder, x, y, [0, 2, 8, 10, 4, 6, 12, 14]) for x, y in neighbours]
            whole = _add_picks(builder, parts[0], parts[0], list(range(DOTS)), DOTS)
            found.append(builder.sitofp(whole, ir.VectorType(FLOAT, DOTS)))
        return context.make_tuple(builder, result, found)

    return result(two, others, width), generate


def _turn(typing: Any, table: Any, starts: Any, target: Any) -> Any:
    """Transposes `WORDS` rows of `WORDS` bytes, by interleaving the two halves of the rows again and again."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.VectorType(ir.IntType(8), WORDS)
        half = WORDS // 2
        picks = [[start + lane // 2 + lane % 2 * WORDS for lane in range(WORDS)] for start in (0, half)]
        orders = [ir.VectorType(INT, WORDS)(each) for each in picks]
        rows = [_load(builder, args[0], builder.load(builder.gep(args[1], [INT(row)])), kind) for row in range(WORDS)]
        for _ in range(half.bit_length()):
            rows = [builder.shuffle_vector(rows[i], rows[half + i], order) for i in range(half) for order in orders]
        for row, values in enumerate(rows):
            builder.store(values, builder.gep(builder.bitcast(args[2], kind.as_pointer()), [INT(row)]), align=1)

    return types.void(table, starts, target), generate


equal = _with_one(lambda builder, x, y: builder.icmp_signed("==", x, y))
common_bits = _with_one(lambda builder, x, y: call(builder, "ctpop", builder.and_(x, y)))
widen: Any = intrinsic(_widen)
dots: Any = intrinsic(_dots)
turn: Any = intrinsic(_turn)
