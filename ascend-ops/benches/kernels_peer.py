"""The peer of the kernels benchmark: PyTorch on two threads.

kernels.rs runs this as `kernels_peer.py SIDE CALLS` and writes two f32 matrices to
its stdin. After that, each line on stdin is a dtype and one of the benchmark's
expressions. The answer is the best time, and the sum of the result's magnitudes.
"""

import sys
import time

import torch

DTYPES = {
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "i32": torch.int32,
}


def operands(random: torch.Tensor, dtype: torch.dtype) -> dict[str, object]:
    x, y = (random * (1000 if dtype == torch.int32 else 1)).to(dtype)
    index = (random[1].abs() * 500).long()
    return {
        "torch": torch,
        "F": torch.nn.functional,
        "x": x,
        "y": y,
        "positive": x.abs() + 1,
        "row": y[0],
        "mask": x > y,
        "index": index,
        "places": index[0],
    }


def main() -> None:
    side, calls = map(int, sys.argv[1:])
    torch.set_num_threads(2)
    raw = bytearray(sys.stdin.buffer.read(8 * side * side))
    random = torch.frombuffer(raw, dtype=torch.float32).reshape(2, side, side)
    names = {name: operands(random, dtype) for name, dtype in DTYPES.items()}
    for line in sys.stdin.buffer:
        dtype, expression = line.decode().split(" ", 1)
        code = compile(expression, "a case", "eval")
        total = eval(code, names[dtype]).double().abs().sum().item()
        times = []
        for _ in range(calls):
            start = time.perf_counter()
            result = eval(code, names[dtype])
            times.append(time.perf_counter() - start)
            del result
        print(min(times), total, flush=True)


if __name__ == "__main__":
    main()
