"""Short vectors for Numba kernels, which compile to the CPU's widest instructions and stay in its registers.

Inside a kernel, `load` gives a run of an array's values as lanes. Arithmetic and comparisons then work lane by lane,
and a plain number stands for itself in every lane. Arrays must be contiguous, and are addressed as if flat.
Nothing here checks an index.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, extending, types
from numba.core import cgutils

# Those that Numba's cache is keyed by, so that a kernel and the arrays that are made for it always agree.
_FEATURES = getattr(config, "CPU_FEATURES", None)
_CPU = (binding.get_host_cpu_features().flatten() if _FEATURES is None else _FEATURES).split(",")
# The float32 values in four vector registers: enough independent sums to keep the arithmetic units busy.
FLOATS = 64 if "+avx512f" in _CPU else 32 if "+avx" in _CPU else 16


class _Lanes(types.Type):
    def __init__(self, number: Any, count: int) -> None:
        self.number, self.count = number, count
        super().__init__(f"Lanes({number}, {count})")

    @property
    def llvm(self) -> Any:
        if isinstance(self.number, types.Float):
            return ir.VectorType(ir.FloatType() if self.number.bitwidth == 32 else ir.DoubleType(), self.count)
        return ir.VectorType(ir.IntType(getattr(self.number, "bitwidth", 1)), self.count)


@extending.register_model(_Lanes)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, kind.llvm)


def _intrinsic(typed: Callable) -> Callable:
    return extending.intrinsic(prefer_literal=True)(typed)


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: _Lanes) -> Any:
    """Lanes as they are, or a number in every lane."""
    if isinstance(given, _Lanes):
        return value
    number = context.cast(builder, value, given, wanted.number)
    first = builder.insert_element(wanted.llvm(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), wanted.count)(None))


def _common(*kinds: Any) -> _Lanes | None:
    """The one kind of lanes among the operands, if the rest are numbers."""
    lanes = {kind for kind in kinds if not isinstance(kind, types.Number)}
    return kind if len(lanes) == 1 and isinstance(kind := lanes.pop(), _Lanes) else None


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: _Lanes) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    start = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [start]), lanes.llvm.as_pointer())


@_intrinsic
def load(_: Any, array: Any, start: Any, count: Any) -> Any:
    """`count` must be a constant."""
    lanes = _Lanes(array.dtype, count.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, lanes), align=1)

    return (lanes(array, start, count), generate) if array.layout == "C" else None


@_intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, lanes), align=1)

    return (types.void(array, start, lanes), generate) if array.layout == "C" and array.dtype == lanes.number else None


@_intrinsic
def filled(_: Any, value: Any, count: Any) -> Any:
    lanes = _Lanes(types.unliteral(value), count.literal_value)
    return lanes(value, count), lambda context, builder, _, given: _spread(context, builder, given[0], value, lanes)


@_intrinsic
def converted(_: Any, lanes: Any, dtype: Any) -> Any:
    """Integers or truths as floats, or as wider or narrower integers. They must not be negative."""
    result = _Lanes(dtype.instance_type, lanes.count)
    narrower = result.number.bitwidth < getattr(lanes.number, "bitwidth", 1)
    how = "uitofp" if isinstance(result.number, types.Float) else "trunc" if narrower else "zext"
    return result(lanes, dtype), lambda _c, builder, _s, given: getattr(builder, how)(given[0], result.llvm)


@_intrinsic
def viewed(_: Any, lanes: Any, dtype: Any) -> Any:
    """The same bits, as another type of the same size."""
    result = _Lanes(dtype.instance_type, lanes.count)
    return result(lanes, dtype), lambda _c, builder, _s, given: builder.bitcast(given[0], result.llvm)


@_intrinsic
def where(_: Any, truths: Any, chosen: Any, other: Any) -> Any:
    result: Any = _common(chosen, other)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        options = (_spread(context, builder, *each, result) for each in zip(arguments[1:], signature.args[1:]))
        return builder.select(arguments[0], *options)

    return result(truths, chosen, other), generate


@_intrinsic
def multiply_add(_: Any, first: Any, second: Any, added: Any) -> Any:
    """In one instruction, where the CPU has it."""
    result: Any = _common(first, second, added)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.fmuladd.v{result.count}f{result.number.bitwidth}"
        fused = cgutils.get_or_insert_function(builder.module, ir.FunctionType(result.llvm, [result.llvm] * 3), name)
        return builder.call(
            fused, [_spread(context, builder, *each, result) for each in zip(arguments, signature.args)]
        )

    return result(first, second, added), generate


@_intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of floats, by halves."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, count = arguments[0], lanes.count
        while count := count // 2:
            places = ir.VectorType(ir.IntType(32), count)
            halves = (places(list(range(first, first + count))) for first in (0, count))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, half) for half in halves))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return lanes.number(lanes), generate


@_intrinsic
def as_bits(_: Any, truths: Any) -> Any:
    """An integer with a bit for each of up to 64 lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(truths.count)), ir.IntType(64))

    return types.uint64(truths), generate


@_intrinsic
def as_truths(_: Any, word: Any) -> Any:
    """A lane for each bit of a uint64."""
    result = _Lanes(types.boolean, 64)
    return result(types.uint64), lambda _c, builder, _s, given: builder.bitcast(given[0], result.llvm)


@_intrinsic
def count_true(_: Any, truths: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(builder.zext(builder.bitcast(arguments[0], ir.IntType(truths.count)), ir.IntType(64)))

    return types.int64(truths), generate


def _define(function: Callable, instruction: Callable[[Any, bool, Any, Any], Any], compares: bool = False) -> None:
    """Teach Numba a function of two operands. `instruction` takes the builder, whether they are floats, and them."""

    def result(first: Any, second: Any) -> _Lanes | None:
        lanes = _common(first, second)
        return _Lanes(types.boolean, lanes.count) if lanes and compares else lanes

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes: Any = _common(*signature.args)
        operands = (_spread(context, builder, *each, lanes) for each in zip(arguments, signature.args))
        return instruction(builder, isinstance(lanes.number, types.Float), *operands)

    extending.type_callable(function)(lambda _: result)
    for operands in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        extending.lower_builtin(function, *operands)(generate)


def _arithmetic(name: str) -> Callable:
    return lambda builder, floats, *operands: getattr(builder, "f" * floats + name)(*operands)


def _comparison(sign: str) -> Callable:
    """Integers are taken as unsigned."""
    return lambda builder, floats, *operands: (builder.fcmp_ordered if floats else builder.icmp_unsigned)(
        sign, *operands
    )


def _choice(sign: str) -> Callable:
    return lambda builder, floats, *operands: builder.select(_comparison(sign)(builder, floats, *operands), *operands)


_ARITHMETIC = {"add": "add", "sub": "sub", "mul": "mul", "truediv": "div", "lshift": "shl", "rshift": "lshr"}
for _operator, _name in (_ARITHMETIC | {"and": "and_", "or": "or_", "xor": "xor"}).items():
    for _form in (f"__{_operator}__", f"__i{_operator}__"):
        _define(getattr(operator, _form), _arithmetic(_name))
for _operator, _name in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _operator), _comparison(_name), compares=True)
_define(min, _choice("<"))
_define(max, _choice(">"))


def aligned_table(rows: int, columns: int, dtype: Any) -> np.ndarray:
    """An empty table that starts on a cache line, so that no load of whole lanes straddles two."""
    values = np.empty(rows * columns + 64, dtype)
    return values[-values.ctypes.data % 64 // values.itemsize :][: rows * columns].reshape(rows, columns)
