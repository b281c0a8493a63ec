"""The Python half of the benchmark in host.rs: transformers decodes on torch_npu, in bf16.

It prints the host's seconds for one token, without the simulator's share.
"""

import ctypes
import sys
import time
from typing import Any

import torch
import transformers

hf: Any = transformers
simulator_time = ctypes.CDLL("libascendcl.so").ascendSimulatorCpuTime
simulator_time.restype = ctypes.c_uint64


def own_seconds() -> float:
    # The kernel's count for a thread is up to date once that thread sleeps.
    time.sleep(0.1)
    return (time.process_time_ns() - int(simulator_time())) / 1e9


def main(name: str, prompt: str, warm_up: int, count: int) -> None:
    model = hf.AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16)
    model.to("npu")
    tokens = hf.AutoTokenizer.from_pretrained(name)(prompt).input_ids
    cache = hf.DynamicCache(config=model.config)
    start = own_seconds()
    for step in range(warm_up + count):
        if step == warm_up:
            start = own_seconds()
        logits = model(torch.tensor([tokens]).to("npu"), past_key_values=cache).logits
        tokens = [int(logits[0, -1].argmax())]
    print((own_seconds() - start) / count)


if __name__ == "__main__":
    with torch.inference_mode():
        main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
