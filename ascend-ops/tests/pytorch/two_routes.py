"""Like cases.py, for the methods that have a fused and a composed route.

Each list of cases has some that the fused operator takes, some beyond its limits, and some mistakes.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from cases import Case, make, precisely, print_answers
from torch import Tensor
from torch.nn import functional

FLOATS = (torch.float16, torch.bfloat16, torch.float32)


def rotary(x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool) -> Tensor:
    if interleaved:
        rotated = torch.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(-2)
    else:
        first, second = x.chunk(2, -1)
        rotated = torch.cat([-second, first], -1)
    return x * cos + rotated * sin


def swiglu(x: Tensor, dim: int) -> Tensor:
    gate, value = torch.unflatten(x, dim, (2, x.shape[dim] // 2)).unbind(dim % x.dim())
    return functional.silu(gate) * value


def add_rms_norm(x: Tensor, other: Tensor, weight: Tensor, eps: float) -> list[Tensor]:
    total = x + other
    return [precisely(functional.rms_norm)(total, weight.shape, weight, eps), total]


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    causal: bool,
    mask: Tensor | None,
    scale: float | None,
) -> Tensor:
    queries, keys = query.shape[2], key.shape[2]
    seen = torch.ones(queries, keys, dtype=torch.bool)
    seen = seen.tril(keys - queries) if causal else seen
    wide = [x.double() for x in (query, key, value)]
    return functional.scaled_dot_product_attention(
        wide[0],
        wide[1],
        wide[2],
        seen if mask is None else seen & mask,
        scale=scale,
        enable_gqa=True,
    ).to(query.dtype)


def paged_attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Each is [batch, tokens, heads, size], and the queries are those of the last tokens."""
    query, key, value = (x.transpose(1, 2) for x in (query, key, value))
    return attention(query, key, value, True, None, None).transpose(1, 2).flatten(0, 1)


def integers(rows: Tensor, largest: int, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """Each row as i8, and its scale."""
    scales = (rows.float().abs().amax(-1, True) / torch.tensor(float(largest))).to(
        dtype
    )
    values = (rows.float() / scales).nan_to_num(0).round().clamp(-largest, largest)
    return values.to(torch.int8), scales.squeeze(-1)


def quantize(weight: Tensor, bits: int, group: int) -> list[Tensor]:
    values, scales = integers(
        torch.unflatten(weight, 1, (-1, group)), 2 ** (bits - 1) - 1, weight.dtype
    )
    values = values.flatten(1)
    return [values if bits == 8 else values[:, ::2] & 15 | values[:, 1::2] << 4, scales]


def quantized_linear(
    x: Tensor, values: Tensor, scales: Tensor, bits: int, bias: Tensor | None
) -> Tensor:
    if bits == 4:
        values = torch.stack([values << 4 >> 4, values >> 4], -1).flatten(1)
    weight = torch.unflatten(values, 1, (scales.shape[1], -1)) * scales.unsqueeze(-1)
    return precisely(functional.linear)(x, weight.flatten(1), bias)


def w8a8_linear(
    x: Tensor, values: Tensor, scales: Tensor, _: int, bias: Tensor | None
) -> Tensor:
    rows, row_scales = integers(x, 127, torch.float32)
    rounded, weight = rows * row_scales.double().unsqueeze(-1), values * scales.double()
    return precisely(functional.linear)(rounded, weight, bias).to(x.dtype)


REFERENCES: dict[str, Callable[..., Any]] = {
    "conv1d": precisely(functional.conv1d),
    "conv2d": precisely(functional.conv2d),
    "batch_norm": precisely(
        lambda x, mean, variance, scale, shift, eps: functional.batch_norm(
            x, mean, variance, scale, shift, eps=eps
        )
    ),
    "max_pool2d": lambda x, kernel, stride, padding, ceil: functional.max_pool2d(
        x, kernel, stride, padding, ceil_mode=ceil
    ),
    "avg_pool2d": precisely(functional.avg_pool2d),
    "adaptive_avg_pool2d": precisely(functional.adaptive_avg_pool2d),
    "upsample_nearest2d": functional.interpolate,
    "upsample_bilinear2d": precisely(
        lambda x, size, align: functional.interpolate(x, size, None, "bilinear", align)
    ),
    "swiglu": precisely(swiglu),
    "add_rms_norm": add_rms_norm,
    "rotary": precisely(rotary),
    "attention": attention,
    "paged_attention": paged_attention,
    "quantize": quantize,
    "quantize_rows": lambda x: integers(x, 127, torch.float32),
    "quantized_linear": quantized_linear,
    "w8a8_linear": w8a8_linear,
}
EXACT = ("max_pool2d", "upsample_nearest2d", "quantize")


def vision(dtype: torch.dtype) -> Iterator[Case]:
    def x(*shape: int) -> Tensor:
        return make(dtype, shape)

    # Each has an input, a weight, a stride, a padding, a dilation and a number of groups.
    convolutions: list[tuple[list[int], list[int], list[int], list[int], list[int], int]] = [
        ([2, 3, 9, 8], [4, 3, 3, 3], [1, 1], [1, 1], [1, 1], 1),
        ([1, 4, 11, 9], [6, 2, 3, 2], [2, 3], [2, 0], [2, 1], 2),
        ([2, 5, 6, 6], [5, 1, 3, 3], [2, 2], [1, 1], [1, 1], 5),
        ([1, 6, 5, 4], [3, 6, 1, 1], [1, 1], [0, 0], [1, 1], 1),
        ([1, 2, 3, 70], [2, 2, 3, 2], [1, 64], [0, 1], [1, 1], 1),
        ([0, 2, 4, 4], [2, 2, 3, 3], [1, 1], [0, 0], [1, 1], 1),
        ([1, 2, 2, 4], [2, 2, 3, 3], [1, 1], [0, 0], [1, 1], 1),
        ([1, 4, 4, 4], [3, 2, 3, 3], [1, 1], [0, 0], [1, 1], 2),
        ([1, 2, 4, 4], [2, 2, 3, 3], [0, 1], [0, 0], [1, 1], 1),
        ([2, 4, 13], [6, 2, 3], [2], [2], [3], 2),
        ([1, 1, 5], [2, 1, 5], [1], [256], [1], 1),
    ]  # fmt: skip
    for shape, weight, *settings in convolutions:
        for bias in (None, x(weight[0])):
            yield f"conv{len(shape) - 2}d", [x(*shape), x(*weight), bias, *settings]
    for shape in ([4, 3], [2, 3, 5], [2, 3, 4, 2], [1, 3, 2, 2, 2], [0, 3, 2]):
        variance = x(3).abs() + 0.5
        yield "batch_norm", [x(*shape), x(3), variance, x(3), x(3), 1e-5]
        yield "batch_norm", [x(*shape), x(3).float(), variance.float(), None, None, 0.1]
    yield "batch_norm", [x(2, 4), x(3), x(3), None, None, 0.1]
    for pool in (
        [[2, 2], [2, 2], [0, 0]], [[3, 3], [2, 2], [1, 1]], [[3, 2], [1, 3], [0, 1]], [[1, 1], [4, 4], [0, 0]],
        [[2, 2], [1, 1], [2, 0]], [[9, 2], [1, 1], [0, 0]],
    ):  # fmt: skip
        for ceil in (False, True):
            yield "max_pool2d", [x(2, 3, 7, 6), *pool, ceil]
            for counts_padding in (False, True):
                yield "avg_pool2d", [x(2, 3, 7, 6), *pool, ceil, counts_padding]
    for size in ([1, 1], [3, 4], [7, 6], [14, 9], [2, 13]):
        yield "adaptive_avg_pool2d", [x(2, 3, 7, 6), size]
        yield "upsample_nearest2d", [x(2, 3, 7, 6), size]
        for align in (False, True):
            yield "upsample_bilinear2d", [x(2, 3, 7, 6), size, align]


def decoder(dtype: torch.dtype) -> Iterator[Case]:
    def x(*shape: int) -> Tensor:
        return make(dtype, shape)

    for shape, dim in [
        ([3, 64], -1),
        ([2, 3, 10], 2),
        ([4, 32], 0),
        ([0, 8], 1),
        ([3, 5], 1),
    ]:
        yield "swiglu", [x(*shape), dim]
    for shape, weight in [
        ([3, 32], [32]),
        ([2, 3, 16], [3, 16]),
        ([5], [5]),
        ([0, 16], [16]),
        ([3, 8], [4]),
    ]:
        yield "add_rms_norm", [x(*shape), x(*shape), x(*weight), 1e-6]
    yield "add_rms_norm", [x(3, 32), x(3, 32), x(32).float(), 1e-6]
    for shape, angles in [
        ([2, 5, 3, 8], [1, 5, 1, 8]), ([2, 3, 5, 8], [5, 8]), ([2, 5, 3, 8], [2, 5, 1, 8]), ([5, 3, 8], [5, 1, 8]),
        ([2, 5, 3, 8], [5, 3, 8]), ([2, 1, 2, 3, 4], [3, 4]), ([6], [6]), ([1000, 2, 2, 2], [2, 1, 2]), ([3, 8], [2, 8]),
    ]:  # fmt: skip
        for interleaved in (False, True):
            yield "rotary", [x(*shape), x(*angles).cos(), x(*angles).sin(), interleaved]


def attending(dtype: torch.dtype) -> Iterator[Case]:
    def x(*shape: int) -> Tensor:
        return make(dtype, shape, low=-4, high=4)

    # Each has heads, key heads, queries, keys and a head size.
    for heads, shared, queries, keys, size in [
        (4, 2, 5, 5, 16), (4, 1, 3, 9, 16), (2, 2, 1, 7, 16), (2, 2, 1, 7, 6), (2, 1, 4, 6, 6), (2, 2, 5, 3, 16),
        (2, 1, 70, 70, 16), (3, 2, 2, 2, 16),
    ]:  # fmt: skip
        operands = [
            x(2, heads, queries, size),
            x(2, shared, keys, size),
            x(2, shared, keys, size),
        ]
        padding = make(torch.bool, [2, 1, 1, keys]).contiguous()
        padding[1] = False
        masks = [
            padding,
            make(torch.bool, [queries, keys]),
            make(torch.bool, [heads, 1, keys]),
        ]
        for causal in (False, True):
            yield "attention", [*operands, causal, None, None]
            yield from (("attention", [*operands, causal, mask, 0.3]) for mask in masks)
    for queries, keys, size in [(1, 130, 16), (5, 131, 16), (3, 3, 16), (2, 9, 6)]:
        yield (
            "paged_attention",
            [x(2, queries, 4, size), x(2, keys, 2, size), x(2, keys, 2, size)],
        )


def quantized(dtype: torch.dtype) -> Iterator[Case]:
    def x(*shape: int) -> Tensor:
        return make(dtype, shape, low=-3, high=3)

    for shape in ([3, 64], [2, 3, 5], [7], [0, 8]):
        yield "quantize_rows", [x(*shape)]
    yield "quantize_rows", [torch.zeros(2, 32, dtype=dtype)]
    for bits in (8, 4):
        yield "quantize", [torch.zeros(2, 4, dtype=dtype), bits, 4]
        for rows, features, length, group in [
            ([3], 6, 64, 64), ([2, 2], 5, 96, 32), ([], 4, 12, 6), ([2], 1, 8, 8), ([0], 4, 8, 8),
        ]:  # fmt: skip
            weight = x(features, length)
            yield "quantize", [weight, bits, group]
            values, scales = quantize(weight, bits, group)
            # Quantizing never gives the least integer, but a file may hold it.
            values[0, 0] = -120 if bits == 4 else -128
            for bias in (None, x(features)):
                yield "quantized_linear", [x(*rows, length), values, scales, bits, bias]
                if bits == 8 and group == length:
                    yield "w8a8_linear", [x(*rows, length), values, scales, bits, bias]


def cases() -> Iterator[Case]:
    for dtype in FLOATS:
        for family in (vision, decoder, attending, quantized):
            yield from family(dtype)
    for dtype in (torch.float64, torch.uint8):
        yield "upsample_nearest2d", [make(dtype, [1, 2, 3, 4]), [6, 3]]


if __name__ == "__main__":
    print_answers(
        cases(), REFERENCES, [name for name in REFERENCES if name not in EXACT]
    )
