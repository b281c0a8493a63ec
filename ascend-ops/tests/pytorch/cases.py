"""Prints seeded cases with PyTorch's answers, one JSON object a line, for main.rs to compare."""

import json
import math
import os
import random
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

DTYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "u8": torch.uint8,
    "u16": torch.uint16,
    "u32": torch.uint32,
    "u64": torch.uint64,
    "bool": torch.bool,
}
NAMES = {dtype: name for name, dtype in DTYPES.items()}
WIDE_UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)
SPECIAL = (math.nan, math.inf, -math.inf, 0.0, -0.0)
SHAPES: tuple[list[int], ...] = (
    [],
    [1],
    [0, 3],
    [3, 0],
    [7],
    [4, 1],
    [3, 5],
    [2, 3, 4],
    [2, 1, 2, 1, 2, 1, 2, 3],
)

# Functions of each element that are methods of torch.Tensor, or are in REFERENCES.
EXACT_FUNCTIONS = (
    "abs", "neg", "relu", "ceil", "floor", "round", "trunc", "sign", "logical_not", "bitwise_not",
    "isfinite", "isnan",
)  # fmt: skip
# The same of two tensors.
PAIR_FUNCTIONS = (
    "maximum", "minimum", "logical_and", "logical_or", "logical_xor", "bitwise_and", "bitwise_or",
    "bitwise_xor", "atan2",
)  # fmt: skip
REAL_FUNCTIONS = (
    "silu", "exp", "log", "sqrt", "rsqrt", "reciprocal", "sin", "cos", "tanh", "erf", "sigmoid",
    "tan", "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh", "exp2", "expm1", "log1p",
    "log2", "log10", "erfc", "mish", "hardsigmoid", "hardswish",
)  # fmt: skip
# Operators that round. Every other must give PyTorch's values exactly.
ROUNDING = (
    *REAL_FUNCTIONS, "add", "sub", "mul", "div", "pow", "gelu", "arange", "softmax", "log_softmax",
    "layer_norm", "rms_norm", "sum", "mean", "cumsum", "matmul", "bmm", "addmm", "linear", "atan2",
    "remainder", "fmod", "floor_divide", "var", "std", "prod", "prod_dim", "scatter_add", "index_add",
    "index_put",
)  # fmt: skip

Case = tuple[str, list[Any]]
rng = random.Random(7)


def make(
    dtype: torch.dtype,
    shape: Sequence[int],
    special: bool = False,
    low: int = -9,
    high: int = 9,
) -> Tensor:
    """A contiguous, permuted, stepped or expanded tensor. Integers have many ties."""

    def value() -> float:
        if dtype == torch.bool:
            return rng.random() < 0.5
        if not dtype.is_floating_point:
            return rng.randint(low if dtype.is_signed else 0, high)
        return (
            rng.choice(SPECIAL)
            if special and rng.random() < 0.25
            else rng.uniform(low, high) / 3
        )

    order, step, offset = list(reversed(range(len(shape)))), 1, 0
    layout = rng.choice(["contiguous", "permuted", "stepped", "expanded"])
    if layout == "permuted":
        rng.shuffle(order)
    if layout == "stepped":
        step, offset = 2, 3
    strides = [0] * len(shape)
    for axis in order:
        strides[axis], step = step, step * max(shape[axis], 1)
    if layout == "expanded" and shape:
        strides[rng.randrange(len(shape))] = 0
    return torch.tensor(
        [value() for _ in range(offset + step)], dtype=dtype
    ).as_strided(shape, strides, offset)


def ranked(x: Tensor, dim: int, descending: bool = False) -> Tensor:
    """PyTorch's own choice among equal elements is arbitrary, so positions come from its stable sort."""
    lanes = x if x.dim() else x.unsqueeze(0)
    return lanes.sort(dim=dim, descending=descending, stable=True).indices


def kthvalue(x: Tensor, k: int, dim: int, keep: bool) -> tuple[Tensor, Tensor]:
    values = x.kthvalue(k, dim, keep).values
    return values, ranked(x, dim).select(dim, k - 1).reshape(values.shape)


def topk(x: Tensor, k: int, dim: int, largest: bool) -> tuple[Tensor, Tensor]:
    values = x.topk(k, dim, largest).values
    return values, ranked(x, dim, largest).narrow(dim, 0, k).reshape(values.shape)


def median_dim(x: Tensor, dim: int, keep: bool) -> tuple[Tensor, Tensor]:
    # PyTorch 2.13 reads the wrong elements where the stride along `dim` is 0.
    values, order = x.contiguous().median(dim, keep).values, ranked(x, dim)
    middle = order.select(dim, (order.shape[dim] - 1) // 2).reshape(values.shape)
    return values, torch.where(
        values.isnan(), x.isnan().int().argmax(dim, keep), middle
    )


def precisely(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Runs in f64, where PyTorch's fast f32 kernels mishandle infinity or refuse a mix of dtypes."""
    return lambda x, *rest: function(
        x.double(), *[arg.double() if isinstance(arg, Tensor) else arg for arg in rest]
    ).to(x.dtype)


def multiplied(x: Tensor, *along: Any) -> Tensor:
    """On the CPU, PyTorch would round a 16-bit product after each factor."""
    return (precisely(Tensor.prod) if x.is_floating_point() else Tensor.prod)(x, *along)


# The rest are methods of torch.Tensor with the same name and parameters.
REFERENCES: dict[str, Callable[..., Any]] = {
    "silu": functional.silu,
    "mish": functional.mish,
    "hardsigmoid": functional.hardsigmoid,
    "hardswish": functional.hardswish,
    "gelu": precisely(
        lambda x, tanh: functional.gelu(x, approximate="tanh" if tanh else "none")
    ),
    # Only for f16 on the CPU does PyTorch not take a root for 0.5, which shows at -inf.
    "pow": lambda x, exponent: (
        x.float().pow(exponent).half() if x.dtype == torch.float16 else x.pow(exponent)
    ),
    "where_cond": lambda x, condition, other: torch.where(condition, x, other),
    "cast": lambda x, dtype: x.to(dtype),
    "copy_from": lambda x, source: x.clone().copy_(source),
    "fill": lambda x, value: x.clone().fill_(value),
    "full": lambda x, value: torch.full_like(x, value),
    "arange": lambda x, start, end, step: torch.arange(start, end, step, dtype=x.dtype),
    "cat": lambda x, y, z, dim: torch.cat([x, y, z], dim),
    "addmm": lambda x, a, b, beta, alpha: torch.addmm(x, a, b, beta=beta, alpha=alpha),
    "linear": functional.linear,
    "layer_norm": precisely(functional.layer_norm),
    "rms_norm": precisely(
        lambda x, weight, eps: functional.rms_norm(x, weight.shape, weight, eps)
    ),
    "embedding": lambda weight, indices: functional.embedding(indices, weight),
    "max_dim": torch.max,
    "min_dim": torch.min,
    "kthvalue": kthvalue,
    "topk": topk,
    "sort": lambda x, dim, descending: x.sort(
        dim=dim, descending=descending, stable=True
    ),
    "median_dim": median_dim,
    "var": precisely(
        lambda x, dims, less, keep: x.var(dims, correction=less, keepdim=keep)
    ),
    "std": precisely(
        lambda x, dims, less, keep: x.std(dims, correction=less, keepdim=keep)
    ),
    "prod": multiplied,
    "prod_dim": multiplied,
    # For u8 alone, PyTorch gives u8.
    "any": lambda x, dims, keep: x.any(dims, keep).bool(),
    "all": lambda x, dims, keep: x.all(dims, keep).bool(),
    "pad": lambda x, pads, value: functional.pad(x, pads, value=value),
    "slice": torch.ops.aten.slice,
    "stack": lambda x, y, dim: torch.stack([x, y], dim),
    "index_put": lambda x, source, accumulate, *positions: x.index_put(
        positions, source, accumulate
    ),
    "fill_uniform": lambda x, low, high: x.new_zeros(x.shape).uniform_(low, high),
    "fill_normal": lambda x, mean, std: x.new_zeros(x.shape).normal_(mean, std),
}


def elementwise(dtype: torch.dtype, shape: list[int], special: bool) -> Iterator[Case]:
    def x() -> Tensor:
        return make(dtype, shape, special)

    def stretching(other: torch.dtype) -> Tensor:
        return make(
            other,
            [rng.choice([1, n, n]) for n in shape[rng.randint(0, len(shape)) :]],
            special,
        )

    for name in (*EXACT_FUNCTIONS, *REAL_FUNCTIONS):
        yield name, [x()]
    yield "gelu", [x(), False]
    yield "gelu", [x(), True]
    mixes = (
        [dtype]
        if dtype in WIDE_UNSIGNED
        else [other for other in DTYPES.values() if other not in WIDE_UNSIGNED]
    )
    for name in (
        "add",
        "sub",
        "mul",
        "div",
        "eq",
        "ne",
        "lt",
        "le",
        "gt",
        "ge",
        *PAIR_FUNCTIONS,
    ):
        yield name, [x(), stretching(dtype)]
        if (other := rng.choice(mixes)) != torch.bool or name != "sub":
            yield name, [stretching(dtype), make(other, shape, special)]
        if name not in PAIR_FUNCTIONS:
            yield name, [x(), rng.choice([2, 0, 0.3, -1.5])]
    yield "mul", [x(), rng.choice([1e-8, 1e5])]
    yield "div", [x(), rng.choice([1e-8, 1e5])]
    if dtype in (torch.float16, torch.bfloat16):
        yield "mul", [x(), torch.tensor(1e-8)]
        yield "div", [x(), torch.tensor(70000)]
    yield "pow", [x(), rng.choice([0, 2, 3, 0.5, -0.5, -1.0, 1.7])]
    yield "where_cond", [x(), stretching(torch.bool), stretching(rng.choice(mixes))]
    yield (
        "masked_fill",
        [x(), stretching(torch.bool), -math.inf if dtype.is_floating_point else 1],
    )
    yield "clamp", [x(), *rng.choice([(1, 2), (2, 1), (-0.5, 1.5)])]
    yield "clamp_min", [x(), 1]
    yield "clamp_max", [x(), 1]
    yield "tril", [x(), rng.randint(-2, 2)]
    yield "triu", [x(), rng.randint(-2, 2)]
    yield "copy_from", [x(), stretching(dtype)]
    yield "fill", [x(), rng.choice([0, 1, 7.9])]
    yield "full", [x(), rng.choice([0, 1, 7.9])]
    for target in rng.sample(list(DTYPES.values()), 4):
        # What a value that does not fit becomes is undefined.
        yield (
            "cast",
            [
                make(
                    dtype,
                    shape,
                    special and target.is_floating_point,
                    -9 if target.is_signed else 0,
                ),
                target,
            ],
        )


def along_a_dim(dtype: torch.dtype, shape: list[int], special: bool) -> Iterator[Case]:
    def x() -> Tensor:
        return make(dtype, shape, special)

    rank = max(len(shape), 1)
    dim, flag = rng.randrange(-rank, rank), rng.random() < 0.5
    size = shape[dim] if shape else 1
    for name in ("softmax", "log_softmax", "cumsum"):
        yield name, [x(), dim]
    for name in ("sum", "mean", "amax", "amin"):
        yield name, [x(), rng.sample(range(-rank, 0), rng.randint(0, rank)), flag]
    for name in ("max", "min", "median"):
        yield name, [x()]
    for name in ("max_dim", "min_dim", "argmax", "argmin", "median_dim", "sort"):
        yield name, [x(), dim, flag]
    yield "kthvalue", [x(), rng.randint(1, max(size, 1)), dim, flag]
    yield "topk", [x(), rng.randint(0 if shape else 1, size), dim, flag]

    def resized(length: int) -> list[int]:
        return [length if axis == dim % rank else n for axis, n in enumerate(shape)]

    yield (
        "cat",
        [
            x(),
            make(dtype, resized(2)),
            make(dtype, rng.choice([resized(0), resized(1), [0]])),
            dim,
        ],
    )
    if size > 0:
        kind = rng.choice([torch.int32, torch.int64])
        yield (
            "index_select",
            [
                x(),
                dim,
                make(
                    kind,
                    rng.choice([[], [0], [5]]) if shape else [1],
                    low=0,
                    high=size - 1,
                ),
            ],
        )
        yield "gather", [x(), dim, make(torch.int64, resized(3), low=0, high=size - 1)]
        yield (
            "embedding",
            [make(dtype, [4, 3], special), make(kind, shape[:7], low=0, high=3)],
        )


def divisions(dtype: torch.dtype, shape: list[int], special: bool) -> Iterator[Case]:
    def divisor(other: torch.dtype) -> Tensor:
        """What an integer over 0 gives is undefined."""
        y = make(other, shape[rng.randint(0, len(shape)) :], special)
        return y if other.is_floating_point else y.masked_fill(y == 0, 3)

    if dtype in WIDE_UNSIGNED or dtype == torch.bool:
        return
    others = (dtype, dtype, torch.float32, torch.int8, torch.int64)
    for name in ("remainder", "fmod", "floor_divide"):
        yield name, [make(dtype, shape, special), divisor(rng.choice(others))]
        number = rng.choice([2, 0, 0.3, -1.5, -4 if dtype.is_signed else 4])
        yield name, [make(dtype, shape, special), number]


def reordering(dtype: torch.dtype, shape: list[int], special: bool) -> Iterator[Case]:
    def x() -> Tensor:
        return make(dtype, shape, special)

    rank = max(len(shape), 1)
    dim, flag = rng.randrange(-rank, rank), rng.random() < 0.5
    dims = rng.sample(range(-rank, 0), rng.randint(0, rank))
    for name in ("var", "std"):
        yield name, [x(), dims, rng.choice([0, 1, 1, 3]), flag]
    yield "prod", [x()]
    yield "prod_dim", [x(), dim, flag]
    yield "any", [x(), dims, flag]
    yield "all", [x(), dims, flag]
    yield "flip", [x(), dims]
    yield "roll", [x(), rng.randint(-9, 9), dim]
    times = [rng.choice([1, 1, 1, 2]) for _ in shape]
    yield "repeat", [x(), [rng.randint(0, 3), *times][-8:]]
    pads = [rng.randint(-1, 2) for _ in range(2 * min(len(shape), rng.randint(0, 2)))]
    yield "pad", [x(), pads, rng.choice([0, 1])]
    if rank < 8:
        yield "stack", [x(), x(), rng.randint(-len(shape) - 1, len(shape))]
    if dtype not in WIDE_UNSIGNED:
        yield "nonzero", [x()]
    yield "masked_select", [x(), make(torch.bool, shape[rng.randint(0, len(shape)) :])]
    # Random numbers differ from PyTorch's, unless they have no room to.
    yield "fill_uniform", [x(), 1.5, 1.5]
    yield "fill_normal", [x(), -2.0, 0.0]


def updates(dtype: torch.dtype, shape: list[int], special: bool) -> Iterator[Case]:
    def x(lens: Sequence[int] = shape) -> Tensor:
        return make(dtype, lens, special)

    def resized(length: int) -> list[int]:
        return [length if axis == dim % rank else n for axis, n in enumerate(shape)]

    rank = max(len(shape), 1)
    dim = rng.randrange(-rank, rank)
    size = shape[dim] if shape else 1
    if size == 0:
        return
    # Where a replaced element's index is repeated, any of its values may stay.
    count = rng.randint(0, size) if shape else 1
    distinct = make(torch.float64, shape).argsort(dim=dim, stable=True)
    distinct = distinct.narrow(dim, 0, count) if shape else distinct
    yield "scatter", [x(), dim, distinct, rng.choice([x(), x(), 1])]
    repeated = make(torch.int64, resized(3), low=0, high=size - 1)
    yield "scatter_add", [x(), dim, repeated, x(resized(4))]
    slices = torch.tensor(rng.sample(range(size), count), dtype=torch.int64)
    yield "index_copy", [x(), dim, slices, x(resized(count))]
    kind = rng.choice([torch.int32, torch.int64])
    repeated = make(kind, [4] if shape else [1], low=0, high=size - 1)
    yield "index_add", [x(), dim, repeated, x(resized(4))]
    if shape and all(shape):
        rows = torch.tensor(rng.sample(range(-shape[0], 0), min(shape[0], 2)))
        yield "index_put", [x(), x(shape[rng.randint(1, rank) :]), False, rows]
        positions = [
            make(kind, lens, low=-n, high=n - 1)
            for n, lens in zip(shape, ([3], [2, 1]), strict=False)
        ]
        yield "index_put", [x(), x(shape[2:]), True, *positions]


def views(dtype: torch.dtype, shape: list[int]) -> Iterator[Case]:
    rank = len(shape)
    for _ in range(6):
        x, dim = make(dtype, shape), rng.randint(-rank - 1, rank)
        yield "transpose", [x, dim, rng.randint(-rank - 1, rank)]
        yield "permute", [x, rng.sample(range(rank), rank)]
        yield "narrow", [x, dim, rng.randint(0, 2), rng.randint(0, 3)]
        yield "select", [x, dim, rng.randint(0, 2)]
        yield "squeeze", [x, dim]
        yield "expand", [x, ([2] + [rng.choice([n, n, 3]) for n in shape])[-8:]]
        if rank < 8:
            yield "unsqueeze", [x, dim]
        factors = [factor for n in shape for factor in ([2, 2] if n == 4 else [n])]
        new = [1]
        for factor in (
            rng.sample(factors, len(factors)) if rng.random() < 0.3 else factors
        ):
            new = (
                [*new[:-1], new[-1] * factor]
                if len(new) == 8 or rng.random() < 0.5
                else [*new, factor]
            )
        if rng.random() < 0.3:
            new[rng.randrange(len(new))] = -1
        yield "view", [x, new]
        yield "reshape", [x, new]
    for dim in (0, -1):
        yield "slice", [x, dim, rng.randint(0, 2), rng.randint(1, 8), rng.randint(0, 3)]
        yield "split", [x, rng.randint(0, 4), dim]
        yield "chunk", [x, rng.randint(0, 4), dim]
    mask = make(torch.bool, shape)
    yield (
        "where_cond",
        [x, mask, 3 if dtype in WIDE_UNSIGNED else rng.choice([3, -0.5])],
    )


def layers(dtype: torch.dtype, special: bool) -> Iterator[Case]:
    def x(*shape: int) -> Tensor:
        # An infinity times a rounded zero differs between precisions, so few values are special.
        return make(dtype, shape, special and math.prod(shape) < 40)

    products: list[tuple[list[int], list[int]]] = [
        ([5], [5]), ([5], [5, 3]), ([3, 5], [5]), ([2, 3, 5], [5]), ([5], [2, 5, 3]), ([1, 37], [37, 70]),
        ([3, 19], [19, 300]), ([9, 33], [33, 130]), ([260, 3], [3, 2]), ([2, 1, 3, 4], [3, 4, 5]),
        ([2, 2, 1, 2, 1, 9], [2, 1, 9, 6]), ([3, 0], [0, 4]), ([0, 3], [3, 4]), ([3, 4], [5, 3]), ([], [3]),
    ]  # fmt: skip
    for a, b in products:
        yield "matmul", [x(*a), x(*b)]
    for batch, m, k, n in [(2, 3, 4, 5), (3, 1, 17, 2), (0, 2, 2, 2), (2, 2, 0, 2)]:
        yield "bmm", [x(batch, m, k), x(batch, k, n)]
        for bias in ([], [n], [m, 1], [m, n]):
            yield (
                "addmm",
                [
                    x(*bias),
                    x(m, k),
                    x(k, n),
                    *rng.choice([(1.0, 1.0), (0.0, 2.0), (-0.5, 0.25), (1e-7, 1e-7)]),
                ],
            )
        yield "linear", [x(batch, m, k), x(n, k), rng.choice([None, x(n)])]
        yield "linear", [x(k), x(n, k), x(n)]
    for shape, last in [
        ([3, 16], 1),
        ([2, 3, 5], 2),
        ([40], 1),
        ([0, 16], 1),
        ([2, 3], 1),
    ]:
        normalized = shape[-last:]
        weight = make(rng.choice([dtype, torch.float32]), normalized)
        yield (
            "layer_norm",
            [x(*shape), normalized, weight, make(weight.dtype, normalized), 1e-5],
        )
        yield (
            "layer_norm",
            [x(*shape), normalized, None, rng.choice([None, weight]), 1e-12],
        )
        yield "rms_norm", [x(*shape), weight, 1e-6]


def cases() -> Iterator[Case]:
    for dtype in DTYPES.values():
        for special in (False, True):
            for shape in SHAPES:
                yield from elementwise(dtype, shape, special)
                yield from along_a_dim(dtype, shape, special)
            if dtype.is_floating_point:
                yield from layers(dtype, special)
        for shape in SHAPES:
            special = rng.random() < 0.4
            yield from divisions(dtype, shape, special)
            yield from reordering(dtype, shape, special)
            yield from updates(dtype, shape, special)
            yield from views(dtype, shape)
        ranges = [(0, 5, 1), (9, -4, -3), (2, 2, 1), (0, 5, -1), (0, 5, 0)]
        for bounds in [
            *ranges,
            *([(0.0, 1.0, 0.1), (-1.5, 2.0, 0.7)] if dtype.is_floating_point else []),
        ]:
            yield "arange", [make(dtype, []), *bounds]


def answer(
    name: str, args: list[Any], references: dict[str, Callable[..., Any]] = REFERENCES
) -> list[Tensor] | None:
    """None where PyTorch refuses."""
    function = references.get(name) or getattr(Tensor, name)
    dtype = args[0].dtype
    if dtype in WIDE_UNSIGNED and name not in ("cast", "view"):
        # PyTorch has few kernels for these, and the values fit i64.
        wide = [
            arg.long() if isinstance(arg, Tensor) and arg.dtype == dtype else arg
            for arg in args
        ]
        results = answer(name, wide)
        return results and [
            result.to(dtype) if result.dtype == torch.int64 else result
            for result in results
        ]
    try:
        result = function(*args)
    except (RuntimeError, IndexError):
        return None
    return [result] if isinstance(result, Tensor) else list(result)


def is_finite(value: object) -> bool:
    if isinstance(value, Tensor):
        return not value.is_floating_point() or bool(value.isfinite().all())
    return not isinstance(value, float) or math.isfinite(value)


def encode(value: object) -> object:
    if isinstance(value, Tensor):
        return {
            "dtype": NAMES[value.dtype],
            "bytes": torch.empty(0, dtype=torch.uint8)
            .set_(value.untyped_storage())
            .numpy()
            .tobytes()
            .hex(),
            "shape": list(value.shape),
            "strides": value.stride(),
            "offset": value.storage_offset(),
        }
    if isinstance(value, torch.dtype):
        return NAMES[value]
    return (
        str(value) if isinstance(value, float) and not math.isfinite(value) else value
    )


def print_answers(
    all_cases: Iterator[Case],
    references: dict[str, Callable[..., Any]],
    rounding: Sequence[str],
) -> None:
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "(var|std)...? degrees of freedom")
    chosen = os.environ.get("ASCEND_TEST_METHODS", "").split()
    for name, args in all_cases:
        if chosen and name not in chosen:
            continue
        results = answer(name, args, references)
        expected = None
        if results is not None:
            dense = torch.contiguous_format
            expected = [encode(result.clone(memory_format=dense)) for result in results]
        print(
            json.dumps(
                {
                    "operator": name,
                    "args": [encode(arg) for arg in args],
                    "expected": expected,
                    "rounds": name in rounding,
                    "is_finite": all(map(is_finite, args)),
                }
            )
        )


if __name__ == "__main__":
    print_answers(cases(), REFERENCES, ROUNDING)
