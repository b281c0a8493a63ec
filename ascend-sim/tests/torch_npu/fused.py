"""Compares torch_npu's fused and vision functions with the CPU in values, and with ours in C calls.

Run it under `ascend-sim run --trace FILE`. It takes the cases for which our method launches a fused
operator. The calls of those operators are compared, and not the copies and casts around them.
"""

import fnmatch
import importlib
import math
import os
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
import witness
from calls import Plan, differences
from torch import Tensor
from torch.nn import functional

two_routes: Any = importlib.import_module("two_routes")
ops: Any = torch.ops.npu
BLOCK = 128

FUSED = (
    "Convolution", "BatchNorm", "MaxPool2dWithMask", "AvgPool2d", "AdaptiveAvgPool2d", "UpsampleNearest2d",
    "UpsampleBilinear2d", "SwiGlu", "AddRmsNorm", "RotaryPositionEmbedding", "FusedInferAttentionScoreV3",
    "ScatterPaKvCache", "WeightQuantBatchMatmulV2", "DynamicQuant", "QuantMatmulV5",
)  # fmt: skip
# Where our calls differ, and why ours are right too. The files are Huawei's.
REASONS = {
    "*.storage": "We tell the buffer's length, with one more element beside a neighbour (contiguous.cpp).",
    "BatchNorm.save*.given": "Only training needs them (CheckNotNull in aclnn_batch_norm.cpp).",
    "*.softmaxLse.given": "It may be NULL while softmaxLseFlag is off, as in ggml's CANN backend.",
    "WeightQuantBatchMatmulV2.weight.dtype": "CANN turns their i32 into our int4 (ModifyTensorDtype).",
    "WeightQuantBatchMatmulV2.weight.shape": "An i32 holds eight int4.",
    "QuantMatmulV5.*Offset.given": "They are optional, and torch_npu passes empty tensors.",
}


def triangle() -> Tensor:
    return torch.ones(2048, 2048, dtype=torch.bool).triu(1).to("npu")


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    causal: bool,
    mask: Tensor | None,
    scale: float | None,
) -> Tensor:
    (batch, heads, queries, size), keys = query.shape, key.shape[2]
    options: dict[str, Any] = {}
    if mask is not None:
        hidden = ~mask
        if causal and queries > 1:
            hidden = (
                torch.ones(queries, keys, dtype=torch.bool, device="npu").triu(
                    keys - queries + 1
                )
                | hidden
            )
        options = {
            "atten_mask": hidden.expand(batch, 1, queries, keys),
            "inner_precise": 2 * (queries > 1),
        }
    elif causal and queries > 1:
        options = {"atten_mask": triangle(), "sparse_mode": 3}
    out: Tensor = ops.npu_fused_infer_attention_score(
        query, key, value, num_heads=heads, num_key_value_heads=key.shape[1], scale=scale or 1 / math.sqrt(size),
        input_layout="BNSD", **options,
    )[0]  # fmt: skip
    if mask is not None and queries == 1:
        return out.masked_fill(options["atten_mask"].all(-1, True), 0)
    return out


def paged_attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    (batch, queries, heads, size), (_, keys, key_heads, _) = query.shape, key.shape
    each = -(-keys // BLOCK)
    caches = [key.new_zeros(batch * each, BLOCK, key_heads, size) for _ in range(2)]
    slots = torch.arange(batch * each * BLOCK, dtype=torch.int32).view(batch, -1)
    for new in (slice(keys - queries), slice(keys - queries, keys)):
        tokens = [x[:, new].flatten(0, 1) for x in (key, value)]
        if tokens[0].numel():
            places = slots[:, new].flatten().to("npu")
            ops.npu_scatter_pa_kv_cache(*tokens, *caches, places, cache_mode="Norm")
    causal = {"atten_mask": triangle(), "sparse_mode": 3} if queries > 1 else {}
    out: Tensor = ops.npu_fused_infer_attention_score(
        query.flatten(0, 1).view(query.shape), *(cache.flatten(2) for cache in caches), num_heads=heads,
        num_key_value_heads=key_heads, scale=1 / math.sqrt(size), input_layout="BSND", block_size=BLOCK,
        block_table=(slots[:, ::BLOCK] // BLOCK).to("npu"), actual_seq_lengths_kv=[keys] * batch, **causal,
    )[0]  # fmt: skip
    return out.flatten(0, 1)


def rotary(x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool) -> Tensor:
    operands = [tensor[(None,) * (4 - tensor.dim())] for tensor in (x, cos, sin)]
    out: Tensor = ops.npu_rotary_mul(*operands, "interleave" if interleaved else "half")
    return out.view(x.shape)


def quantized_linear(
    x: Tensor, values: Tensor, scales: Tensor, bits: int, bias: Tensor | None
) -> Tensor:
    length, groups = x.shape[-1], scales.shape[1]
    out: Tensor = ops.npu_weight_quant_batchmatmul(
        x.contiguous().view(-1, length),
        (
            values
            if bits == 8
            else values.cpu().contiguous().view(torch.int32).to("npu")
        ).t(),
        scales.t() if groups > 1 else scales.squeeze(1),
        bias=None
        if bias is None
        else bias.float()
        if x.dtype == torch.bfloat16
        else bias.contiguous(),
        antiquant_group_size=length // groups if groups > 1 else 0,
    )
    return out.view(*x.shape[:-1], -1)


def w8a8_linear(
    x: Tensor, values: Tensor, scales: Tensor, _: int, bias: Tensor | None
) -> Tensor:
    rows, row_scales = ops.npu_dynamic_quant(x.reshape(-1, x.shape[-1]))
    out: Tensor = ops.npu_quant_matmul(
        rows,
        values.t(),
        scales.squeeze(1).float(),
        pertoken_scale=row_scales,
        bias=bias,
        output_dtype=x.dtype,
    )
    return out.view(*x.shape[:-1], -1)


FORMS: dict[str, Callable[..., Any]] = {
    "conv1d": functional.conv1d,
    "conv2d": functional.conv2d,
    "batch_norm": lambda x, mean, var, weight, bias, eps: functional.batch_norm(
        x, mean, var, weight, bias, eps=eps
    ),
    "max_pool2d": two_routes.REFERENCES["max_pool2d"],
    "avg_pool2d": functional.avg_pool2d,
    "adaptive_avg_pool2d": torch.ops.aten._adaptive_avg_pool2d,
    "upsample_nearest2d": functional.interpolate,
    "upsample_bilinear2d": lambda x, size, align: functional.interpolate(
        x, size, None, "bilinear", align
    ),
    "swiglu": ops.npu_swiglu,
    "add_rms_norm": lambda *operands: ops.npu_add_rms_norm(*operands)[::2],
    "rotary": rotary,
    "attention": attention,
    "paged_attention": paged_attention,
    "quantize_rows": ops.npu_dynamic_quant,
    "quantized_linear": quantized_linear,
    "w8a8_linear": w8a8_linear,
}


def fused_only(plans: list[Plan] | None) -> list[Plan]:
    return [plan for plan in plans or [] if plan[0] in FUSED]


def compare(name: str, args: list[Any], ours: list[Plan]) -> list[str]:
    """Gives what is wrong with one case."""
    results: list[Any] = []
    witness.PLAIN_FORMS[name] = lambda *operands: results.append(FORMS[name](*operands))
    theirs = witness.their_plans(name, args)
    if theirs is None:
        return ["torch_npu refused"]
    found = [results[0]] if isinstance(results[0], Tensor) else results[0]
    expected = witness.cases.answer(name, args, two_routes.REFERENCES)
    tolerance = {torch.float16: 2e-3, torch.bfloat16: 1.6e-2}.get(args[0].dtype, 1e-5)
    torch.testing.assert_close(
        [x.cpu() for x in found],
        expected,
        atol=tolerance,
        rtol=tolerance,
        msg=lambda text: f"{name}({witness.show(args)}): {text}",
    )
    return [
        f"{where}: ours {a}, theirs {b}"
        for where, a, b in differences(ours, fused_only(theirs))
        if not any(fnmatch.fnmatchcase(where, pattern) for pattern in REASONS)
    ]


def main() -> int:
    # With torch_npu's task queue, one refusal spoils the rest of the process.
    os.environ["TASK_QUEUE_ENABLE"] = "0"
    witness.npu.config.allow_internal_format = False
    witness.npu.conv.allow_hf32 = False
    chosen = [
        (name, args)
        for name, args in two_routes.cases()
        if name in FORMS and args[0].dtype in two_routes.FLOATS
    ]
    compared, problems = Counter[str](), []
    for (name, args), plans in zip(chosen, witness.our_plans(chosen), strict=True):
        ours = fused_only(plans)
        # A composed route may launch other fused operators, and then ends with a plain one.
        if plans and ours and (plans[-1] is ours[-1] or name == "attention"):
            compared[name] += 1
            problems += [
                f"{name}({witness.show(args)}), {problem}"
                for problem in compare(name, args, ours)
            ]
    problems += [f"{name} was never compared" for name in FORMS if name not in compared]
    print(
        f"{compared.total()} cases of {len(compared)} fused methods compared",
        *problems,
        sep="\n",
    )
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
