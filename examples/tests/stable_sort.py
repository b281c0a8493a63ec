"""Usage: stable_sort.py QUANTILES MODEL...: compares `quantiles --abs` with a stable sort."""

import json
import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

QUANTILES = ["0", "0.07", "0.5", "0.999", "1"]


def expected(path: str) -> list[tuple[str, list[int], int, float, int]]:
    """Name, shape, k, value and index, for each tensor and quantile."""
    rows = []
    for name, tensor in sorted(load_file(path).items()):
        # numpy has no bf16, and f32 holds each of its values exactly.
        exact = tensor.float() if tensor.dtype == torch.bfloat16 else tensor
        values = np.abs(exact.numpy().ravel())
        order = np.argsort(values, kind="stable")
        for q in QUANTILES:
            k = max(1, math.ceil(Fraction(q) * values.size))
            index = int(order[k - 1])
            rows.append((name, list(tensor.shape), k, values[index].item(), index))
    return rows


def main(program: str, *models: str) -> None:
    for model in models:
        path = hf_hub_download(model, "model.safetensors")
        command = [program, path, "--abs", "--json", "--q", ",".join(QUANTILES)]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        fields = ("tensor", "shape", "k", "value", "index")
        lines = [json.loads(line) for line in output.splitlines()]
        for line, row in zip(lines, expected(path), strict=True):
            if tuple(line[field] for field in fields) != row:
                sys.exit(f"{model}: got {line}, but numpy gives {row}")
        print(f"{model}: {len(lines) // len(QUANTILES)} tensors agree")


if __name__ == "__main__":
    main(*sys.argv[1:])
