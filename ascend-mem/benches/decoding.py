"""The Python half of the decoding benchmark, which decoding.rs runs.

`record FILE` writes the allocations of a real decoding run, one a line: N takes N
bytes, and -K frees the K-th allocation, counting from 1.

`replay FILE LOW HIGH`, on the simulator, prints the least MiB in that range with which
torch_npu's allocator completes them.
"""

import ctypes
import importlib
import json
import sys
import tempfile
from pathlib import Path

import torch

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TURNS, PROMPT_TOKENS, NEW_TOKENS = 4, 256, 8
TEXT = "An inference server's buffers grow, and memory is what limits it. "
MIB = 1 << 20


def record(path: Path) -> None:
    transformers = importlib.import_module("transformers")
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    prompt = tokenizer(TEXT * 100, return_tensors="pt").input_ids[:, :PROMPT_TOKENS]
    lines = [weight.nbytes for weight in model.parameters()]

    with torch.inference_mode(), torch.profiler.profile(profile_memory=True) as run:
        cache = transformers.DynamicCache(config=model.config)
        for _ in range(TURNS):
            tokens = prompt
            for _ in range(1 + NEW_TOKENS):
                logits = model(tokens, past_key_values=cache).logits
                tokens = logits[:, -1:].argmax(-1)
                del logits
    with tempfile.NamedTemporaryFile(suffix=".json") as trace:
        run.export_chrome_trace(trace.name)
        events = json.loads(Path(trace.name).read_bytes())["traceEvents"]

    count = len(lines)
    live: dict[int, int] = {}
    memory = [event for event in events if event["name"] == "[memory]"]
    for event in sorted(memory, key=lambda event: event["ts"]):
        address, size = event["args"]["Addr"], event["args"]["Bytes"]
        if size > 0:
            assert address not in live, "the profiler's events are out of order"
            count += 1
            live[address] = count
            lines.append(size)
        elif address in live:
            lines.append(-live.pop(address))
    path.write_text("".join(f"{line}\n" for line in lines))


def completes(steps: list[int]) -> bool:
    tensors: list[torch.Tensor | None] = []
    device = torch.device("npu")
    try:
        for step in steps:
            if step > 0:
                tensors.append(torch.empty(step, dtype=torch.uint8, device=device))
            else:
                tensors[-step - 1] = None
    except RuntimeError as error:
        if "out of memory" not in str(error):
            raise
        return False
    return True


def replay(path: Path, low: int, high: int) -> None:
    """Bisects. A block from aclrtMalloc takes all of the device but the limit."""
    npu = importlib.import_module("torch_npu").npu
    acl = ctypes.CDLL("libascendcl.so")
    steps = [int(line) for line in path.read_text().split()]

    def completes_within(mib: int) -> bool:
        npu.empty_cache()
        assert npu.memory_reserved() == 0
        rest = ctypes.c_void_p()
        size = ctypes.c_size_t(npu.mem_get_info()[0] - mib * MIB)
        assert acl.aclrtMallocAlign32(ctypes.byref(rest), size, 0) == 0
        completed = completes(steps)
        assert acl.aclrtFree(rest) == 0
        return completed

    assert completes_within(high) and not completes_within(low)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if completes_within(middle) else (middle, high)
    print(f"least: {high}")


if __name__ == "__main__":
    if sys.argv[1] == "record":
        record(Path(sys.argv[2]))
    else:
        replay(Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
