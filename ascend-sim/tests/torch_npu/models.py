"""Whole models on "npu" against the CPU. Run it under `ascend-sim run`."""

import copy
import unittest
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
VOCABULARY, WIDTH, HEADS, LENGTH = 32, 32, 4, 12


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norms = nn.ModuleList([nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)])
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.project = nn.Linear(WIDTH, WIDTH)
        self.feed = nn.Sequential(
            nn.Linear(WIDTH, 4 * WIDTH), nn.SiLU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor) -> Tensor:
        qkv = self.qkv(self.norms[0](x)).unflatten(-1, (3, HEADS, -1))
        q, k, v = qkv.permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.project(mixed.transpose(1, 2).flatten(2))
        fed: Tensor = self.feed(self.norms[1](x))
        return x + fed


def train(model: nn.Module, batches: Tensor, device: str) -> Tensor:
    model = copy.deepcopy(model).to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-2)
    losses = []
    for tokens in batches.to(device):
        logits = model(tokens[:, :-1])
        loss = functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        losses.append(loss.item())
    return torch.tensor(losses)


class Models(unittest.TestCase):
    def test_minilm_gives_the_cpus_embeddings(self) -> None:
        texts = [
            "The cat sits on the mat.",
            "Padding makes these two differ in length, a lot.",
        ]
        inputs = AutoTokenizer.from_pretrained(MINILM)(
            texts, padding=True, return_tensors="pt"
        )
        on_npu = {name: value.to("npu") for name, value in inputs.items()}
        for attention in ("eager", "sdpa"):
            load = partial(
                AutoModel.from_pretrained, MINILM, attn_implementation=attention
            )
            # torch_npu's GELU is the tanh form, whichever is asked for (gelu_dag.h in ops-nn).
            model, reference = load(), load(hidden_act="gelu_pytorch_tanh")
            with self.subTest(attention), torch.no_grad():
                expected = reference(**inputs).last_hidden_state
                got = model.to("npu")(**on_npu).last_hidden_state.cpu()
                print(
                    f"MiniLM, {attention}: differs by {(got - expected).abs().max():.1e}"
                )
                torch.testing.assert_close(got, expected, atol=1e-4, rtol=0)

    def test_smollm2_gives_the_cpus_greedy_tokens(self) -> None:
        prompt = AutoTokenizer.from_pretrained(SMOLLM2)(
            "The capital of France is", return_tensors="pt"
        )
        model: Any = AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype=torch.float32)
        settings = {"do_sample": False, "min_new_tokens": 8, "max_new_tokens": 8}
        expected = model.generate(**prompt, **settings)
        got = model.to("npu").generate(**prompt.to("npu"), **settings)
        self.assertEqual((got.device.type, got.tolist()), ("npu", expected.tolist()))

    def test_twenty_training_steps_follow_the_cpus_loss(self) -> None:
        torch.manual_seed(0)
        model = nn.Sequential(
            nn.Embedding(VOCABULARY, WIDTH),
            Block(),
            Block(),
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, VOCABULARY),
        )
        # Each sequence counts up from a random start, which can be learned.
        batches = (
            torch.randint(VOCABULARY, (20, 8, 1)) + torch.arange(LENGTH + 1)
        ) % VOCABULARY
        expected, got = train(model, batches, "cpu"), train(model, batches, "npu")
        print(
            f"Training: loss {got[0]:.3f} to {got[-1]:.3f}, differs by {(got - expected).abs().max():.1e}"
        )
        self.assertLess(expected[-1], expected[0] / 4)
        torch.testing.assert_close(got, expected, atol=1e-3, rtol=0)


if __name__ == "__main__":
    unittest.main()
