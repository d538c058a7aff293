"""Machine instructions that Numba has no name for. LLVM emulates each on a processor that lacks it."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 16
# Callers omit the first argument, which the type hints do not know.
intrinsic: Any = extending.intrinsic


@intrinsic
def count_bits(_context: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def prefetch(_context: Any, values: Any, index: Any) -> Any:
    """Start to load `values[index]` into the cache, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address, word = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])

    return types.void(values, types.uint64), generate


@intrinsic
def multiply_add(_context: Any, first: Any, second: Any, added: Any) -> Any:
    """`first * second + added`, rounded once, and so the same on every processor."""
    return first(first, first, first), lambda _context, builder, _signature, arguments: builder.fma(*arguments)


@intrinsic
def sum_weights_not_above(_context: Any, keys: Any, weights: Any, count: Any, first: Any, out: Any, at: Any) -> Any:
    """For each lane i: `out[at + i] = sum(weights[j] for j in range(count) if keys[j] <= keys[first + i])`.

    The arrays hold 32-bit integers. Written as one vector loop, because LLVM does not find it in the scalar form.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.IntType(32), LANES)

        def address(argument: int, index: Any) -> Any:
            array = context.make_array(signature.args[argument])(context, builder, arguments[argument])
            return builder.gep(array.data, [index])

        def in_every_lane(argument: int, index: Any) -> Any:
            single = builder.insert_element(vector(None), builder.load(address(argument, index)), ir.IntType(32)(0))
            return builder.shuffle_vector(single, single, vector(None))

        own_keys = builder.load(builder.bitcast(address(0, arguments[3]), vector.as_pointer()), align=4)
        sums = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, arguments[2]) as loop:
            counts = builder.icmp_unsigned("<=", in_every_lane(0, loop.index), own_keys)
            weight = builder.select(counts, in_every_lane(1, loop.index), vector(None))
            builder.store(builder.add(builder.load(sums), weight), sums)
        builder.store(builder.load(sums), builder.bitcast(address(4, arguments[5]), vector.as_pointer()), align=4)

    return types.void(keys, weights, types.int64, types.int64, out, types.int64), generate
