"""Machine instructions that Numba has no name for. LLVM emulates each on a processor that lacks it."""

from functools import partial
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 16
MOST_WORDS = 31
"""A byte can add up the bits of this many others."""
WORD = ir.IntType(32)
VECTOR = ir.VectorType(WORD, LANES)
# Callers omit the first argument, which the type hints do not know.
intrinsic: Any = extending.intrinsic


@intrinsic
def count_bits(_context: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def prefetch(_context: Any, values: Any, index: Any) -> Any:
    """Start to load `values[index]` into the cache, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, 0, arguments[1], ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, WORD, WORD, WORD])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, WORD(0), WORD(3), WORD(1)])

    return types.void(values, types.uint64), generate


@intrinsic
def multiply_add(_context: Any, first: Any, second: Any, added: Any) -> Any:
    """`first * second + added`, rounded once, and so the same on every processor."""
    return first(first, first, first), lambda _context, builder, _signature, arguments: builder.fma(*arguments)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, argument: int, index: Any, kind: Any) -> Any:
    """Of one element of a contiguous array, as a pointer to `kind`."""
    array = context.make_array(signature.args[argument])(context, builder, arguments[argument])
    return builder.bitcast(builder.gep(array.data, [index]), kind.as_pointer())


def _in_every_lane(builder: Any, value: Any) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, WORD(0))
    return builder.shuffle_vector(single, single, VECTOR(None))


def _add_bytes_of_lanes(builder: Any, lanes: Any) -> Any:
    """Replace each 32-bit lane by the sum of its four bytes."""
    for shift, mask in ((8, 0x00FF00FF), (16, 0x0000FFFF)):
        low = builder.and_(lanes, VECTOR(mask))
        high = builder.and_(builder.lshr(lanes, VECTOR(shift)), VECTOR(mask))
        lanes = builder.add(low, high)
    return lanes


@intrinsic
def count_shared_bits(_context: Any, words: Any, others: Any, first: Any, last: Any, out: Any, at: Any) -> Any:
    """For each lane i: `out[at + i] += sum(count_bits(words[j] & others[j, i]) for j in range(first, last))`.

    The arrays hold 32-bit integers, and there are at most MOST_WORDS words. Most processors count bits by the byte,
    so the sums stay in bytes until the end.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = partial(_address, context, builder, signature, arguments)
        bits = 32 if "+avx512vpopcntdq" in context.codegen().magic_tuple()[2] else 8
        counts = ir.VectorType(ir.IntType(bits), LANES * 32 // bits)
        count = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(counts, [counts]), f"llvm.ctpop.v{counts.count}i{bits}"
        )
        sums = cgutils.alloca_once_value(builder, counts(None))
        with cgutils.for_range(builder, arguments[3], start=arguments[2]) as loop:
            mine = _in_every_lane(builder, builder.load(address(0, loop.index, WORD)))
            theirs = builder.load(address(1, builder.mul(loop.index, loop.index.type(LANES)), VECTOR), align=4)
            shared = builder.call(count, [builder.bitcast(builder.and_(mine, theirs), counts)])
            builder.store(builder.add(builder.load(sums), shared), sums)
        total = builder.bitcast(builder.load(sums), VECTOR)
        if bits == 8:
            total = _add_bytes_of_lanes(builder, total)
        target = address(4, arguments[5], VECTOR)
        builder.store(builder.add(builder.load(target, align=4), total), target, align=4)

    return types.void(words, others, types.int64, types.int64, out, types.int64), generate


@intrinsic
def sum_weights_not_above(_context: Any, keys: Any, weights: Any, count: Any, first: Any, out: Any, at: Any) -> Any:
    """For each lane i: `out[at + i] = sum(weights[j] for j in range(count) if keys[j] <= keys[first + i])`.

    The keys are 32-bit integers, and the weights and sums are integers of one width. Written as one vector loop,
    because LLVM does not find it in the scalar form.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = partial(_address, context, builder, signature, arguments)
        limits = builder.load(address(0, arguments[3], VECTOR), align=4)
        weight_type = ir.IntType(weights.dtype.bitwidth)
        weight_vector = ir.VectorType(weight_type, LANES)
        sums = cgutils.alloca_once_value(builder, weight_vector(None))
        with cgutils.for_range(builder, arguments[2]) as loop:
            key = _in_every_lane(builder, builder.load(address(0, loop.index, WORD)))
            weight = _in_every_lane(builder, builder.load(address(1, loop.index, weight_type)))
            counted = builder.select(builder.icmp_unsigned("<=", key, limits), weight, weight_vector(None))
            builder.store(builder.add(builder.load(sums), counted), sums)
        builder.store(builder.load(sums), address(4, arguments[5], weight_vector), align=4)

    return types.void(keys, weights, types.int64, types.int64, out, types.int64), generate
