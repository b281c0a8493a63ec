"""Attention and indexing against the CPU, in the forms that PyTorch's samples lack."""

import unittest
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

# The order in which each layout has the axes of [batch, heads, sequence, size].
ORDERS = {
    "BNSD": (0, 1, 2, 3),
    "BSND": (0, 2, 1, 3),
    "BSH": (0, 2, 1, 3),
    "SBH": (2, 0, 1, 3),
}


def fused(inputs: list[Tensor], layout: str = "BNSD", **options: Any) -> Tensor:
    """torch_npu's own attention, on tensors of [batch, heads, sequence, size]."""
    order = ORDERS[layout]
    laid = [x.permute(order).flatten(len(layout) - 1).contiguous() for x in inputs]
    heads, size = inputs[0].shape[1], inputs[0].shape[3]
    out: Tensor = torch.ops.npu.npu_fusion_attention(
        *laid, heads, layout, scale=size**-0.5, **options
    )[0]
    if len(layout) == 3:
        out = torch.unflatten(out, 2, (heads, -1))
    return out.permute([order.index(axis) for axis in range(4)])


def plain(inputs: list[Tensor], mask: Tensor | None = None) -> Tensor:
    query, key, value = inputs
    return F.scaled_dot_product_attention(query, key, value, mask, enable_gqa=True)


def heads(queries: int, keys: int, value_size: int = 16) -> list[Tensor]:
    shapes = [(2, 4, queries, 16), (2, 2, keys, 16), (2, 2, keys, value_size)]
    return [torch.randn(shape) for shape in shapes]


Function = Callable[[list[Tensor]], Tensor]


class Structured(unittest.TestCase):
    def setUp(self) -> None:
        torch.manual_seed(0)

    def compare(
        self, inputs: list[Tensor], cpu: Function, npu: Function | None = None
    ) -> None:
        """Compares a result and its gradients."""
        results = []
        for device, function in [("cpu", cpu), ("npu", npu or cpu)]:
            leaves = [x.detach().to(device).requires_grad_() for x in inputs]
            out = function(leaves)
            slope = torch.linspace(-9, 9, out.numel()).sin().view(out.shape)
            gradients = torch.autograd.grad(out, leaves, slope.to(device, out.dtype))
            results.append([x.detach().cpu() for x in (out, *gradients)])
        tolerance = 1e-4 if inputs[0].dtype == torch.float32 else 5e-2
        torch.testing.assert_close(
            results[1], results[0], atol=tolerance, rtol=tolerance
        )

    def test_causal_attention_in_each_dtype(self) -> None:
        for dtype in (torch.float32, torch.float16, torch.bfloat16):
            self.compare(
                [x.to(dtype) for x in heads(150, 150)],
                lambda x: F.scaled_dot_product_attention(
                    x[0], x[1], x[2], is_causal=True, enable_gqa=True
                ),
            )

    def test_a_query_that_sees_no_key_gets_zeros(self) -> None:
        mask = torch.rand(2, 1, 5, 7) > 0.4
        mask[1, 0, 3] = False
        self.compare(heads(5, 7), lambda x: plain(x, mask.to(x[0].device)))

    def test_each_layout_with_smaller_values(self) -> None:
        for layout in ORDERS:
            with self.subTest(layout):
                self.compare(heads(5, 7, 8), plain, partial(fused, layout=layout))

    def test_each_sparse_mode(self) -> None:
        triangle = torch.ones(2048, 2048, dtype=torch.bool).triu(1).to("npu")
        seen = torch.ones(5, 9, dtype=torch.bool)
        for mode, mask in [
            (2, seen.tril()),
            (3, seen.tril(4)),
            (4, seen.tril(5).triu(2)),
        ]:
            options: dict[str, Any] = {
                "atten_mask": triangle,
                "sparse_mode": mode,
                "pre_tockens": 2,
                "next_tockens": 1,
            }
            with self.subTest(mode):
                self.compare(
                    heads(5, 9), partial(plain, mask=mask), partial(fused, **options)
                )

    def test_a_shift_is_scaled_with_the_scores(self) -> None:
        shift = torch.randn(2, 4, 5, 7)
        self.compare(
            heads(5, 7),
            lambda x: plain(x, shift / 4),
            lambda x: fused(x, pse=shift.to("npu")),
        )

    def test_gradients_of_an_embedding(self) -> None:
        index = torch.tensor([[1, 4, 1], [2, 1, 0]])
        self.compare(
            [torch.randn(6, 3)],
            lambda x: F.embedding(
                index.to(x[0].device), x[0], 2, scale_grad_by_freq=True
            ),
        )

    def test_dropout_keeps_its_share_and_its_gradient_uses_the_same_mask(self) -> None:
        start = torch.rand(100, 203) + 1
        x = start.to("npu").requires_grad_()
        out = F.dropout(x, 0.25)
        (slope,) = torch.autograd.grad(out, x, torch.ones_like(out))
        kept = out.cpu() != 0
        # The share's standard deviation is 0.003.
        self.assertAlmostEqual(kept.float().mean().item(), 0.75, delta=0.015)
        torch.testing.assert_close(out.detach().cpu(), start * kept / 0.75)
        torch.testing.assert_close(slope.cpu(), kept / 0.75)
        self.assertFalse(torch.equal(F.dropout(x, 0.25).cpu() != 0, kept))

    def test_attention_drops_weights(self) -> None:
        # With the rows of an identity as values, the result is the weights.
        inputs = [*heads(64, 16)[:2], torch.eye(16).repeat(2, 2, 1, 1)]
        query, key, value = (x.to("npu") for x in inputs)
        got = F.scaled_dot_product_attention(
            query, key, value, dropout_p=0.5, enable_gqa=True
        ).cpu()
        self.assertAlmostEqual((got != 0).float().mean().item(), 0.5, delta=0.03)
        torch.testing.assert_close(got, plain(inputs) * (got != 0) * 2)

    def test_a_wide_image_is_resized_at_positions_that_are_rounded_to_f32(self) -> None:
        x = torch.rand(1, 1, 2, 3000) * 100
        for aligns in (False, True):
            resize = partial(
                F.interpolate, size=(3, 2111), mode="bilinear", align_corners=aligns
            )
            torch.testing.assert_close(resize(x.to("npu")).cpu(), resize(x))

    def test_a_number_is_found_in_a_sorted_sequence(self) -> None:
        sequence = torch.tensor([1.0, 3, 3, 7])
        for number in (0, 3, 3.5, 9):
            for right in (False, True):
                got = torch.searchsorted(sequence.to("npu"), number, right=right)
                expected = torch.searchsorted(sequence, number, right=right)
                torch.testing.assert_close(got.cpu(), expected)

    def test_random_integers_are_not_rounded_out_of_their_range(self) -> None:
        # From 4096 on, f16 has every fourth integer.
        x = torch.empty(1000, dtype=torch.float16, device="npu").random_(4096, 4112)
        self.assertEqual(set(x.tolist()), {4096, 4100, 4104, 4108})

    def test_an_integers_remainder_by_zero_is_the_integer(self) -> None:
        x, divisor = torch.tensor([[7, -7, 7], [0, 0, 4]]).to("npu")
        self.assertEqual(x.remainder(divisor).tolist(), [7, -7, 3])

    def test_a_floored_quotient_does_not_round_its_scalar(self) -> None:
        # In f16, 72.2 is 72.1875.
        x = torch.tensor([72.2, 73], dtype=torch.float16).to("npu")
        self.assertEqual(x.div(72.2, rounding_mode="floor").tolist(), [0, 1])

    def test_both_extremes_are_found_along_one_axis_or_all(self) -> None:
        x = torch.randn(3, 4, 5)
        for arguments in [(), (1,), (-1, True)]:
            got = torch.ops.aten._aminmax(x.to("npu"), *arguments)
            expected = torch.ops.aten._aminmax(x, *arguments)
            torch.testing.assert_close([y.cpu() for y in got], list(expected))

    def test_the_foreach_operators_agree_with_the_cpu(self) -> None:
        def apply(a: list[Tensor], b: list[Tensor]) -> list[list[Tensor]]:
            aten = torch.ops.aten
            return [
                aten._foreach_add(a, b, alpha=0.5),
                aten._foreach_add(a, 2),
                aten._foreach_mul(a, 0.25),
                aten._foreach_div(a, 3),
                aten._foreach_div(a, [2, 4, 8]),
                aten._foreach_addcmul(a, a, b, 0.5),
                aten._foreach_addcdiv(a, a, b, 0.5),
                aten._foreach_lerp(a, b, 0.3),
                aten._foreach_sqrt(a),
                aten._foreach_norm(a, 1),
                aten._foreach_norm(a, 2),
            ]

        for dtype in (torch.float32, torch.float16, torch.bfloat16):
            a, b = (
                [torch.rand(shape).add(1).to(dtype) for shape in [(), (7,), (3, 5)]]
                for _ in range(2)
            )
            got = apply([x.to("npu") for x in a], [x.to("npu") for x in b])
            torch.testing.assert_close(got, apply(a, b), check_device=False)

    def test_complex_numbers_are_moved(self) -> None:
        def move(x: Tensor) -> list[Tensor]:
            index = torch.tensor([[2, 0, 1]]).to(x.device)
            pair = [x, x.flip(0)]
            return [torch.stack(pair, 1), torch.cat(pair), x.scatter(1, index, x)]

        x = torch.randn(2, 3, dtype=torch.complex64)
        torch.testing.assert_close([y.cpu() for y in move(x.to("npu"))], move(x))

    def test_a_mask_selects_and_assigns(self) -> None:
        def assign(inputs: list[Tensor], mask: Tensor) -> Tensor:
            copy = inputs[0].clone()
            copy[:, mask] = inputs[0][:, mask] * 3
            return copy

        for share in (0.0, 0.5):
            mask = torch.rand(4, 5) < share
            self.compare([torch.randn(3, 4, 5)], partial(assign, mask=mask))

    def test_updates_of_a_strided_view_leave_its_neighbours(self) -> None:
        start, values = torch.randn(6, 8, 4), torch.randn(4, 3, 3)
        results = []
        for device in ("cpu", "npu"):
            whole, given = start.clone().to(device), values.to(device)
            view, index = (
                whole[1::2, 2:7].permute(2, 1, 0),
                torch.tensor([4, 0, 2]).to(device),
            )
            view.index_copy_(1, index, given)
            view.index_add_(1, index // 3, given, alpha=2)
            view.scatter_add_(1, index.expand(4, 3, 3), given)
            view[index - 1, :, -1] = given[0, :, :1]
            view[0].fill_diagonal_(7, wrap=True)
            results.append(whole.cpu())
        torch.testing.assert_close(results[1], results[0])


if __name__ == "__main__":
    unittest.main()
