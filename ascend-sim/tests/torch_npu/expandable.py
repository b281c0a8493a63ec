"""torch_npu's expandable segments. A temporary grows, while small tensors stay, and
its pages are unmapped and mapped again."""

import os

os.environ["PYTORCH_NPU_ALLOC_CONF"] = "expandable_segments:True"

import torch

npu = torch.get_device_module("npu")
FLOATS_IN_A_MIB = 1 << 18

kept = []
for step, mib in enumerate([50, 90, 130]):
    temporary = torch.full([mib * FLOATS_IN_A_MIB], float(step), device="npu")
    kept.append(temporary[-2 * FLOATS_IN_A_MIB :] + 1)
    del temporary
    free = npu.mem_get_info()[0]
    npu.empty_cache()
    assert npu.mem_get_info()[0] > free
    assert {segment["is_expandable"] for segment in npu.memory_snapshot()} == {True}
for step, tensor in enumerate(kept):
    assert torch.equal(tensor.cpu(), torch.full([2 * FLOATS_IN_A_MIB], step + 1.0))

del kept, tensor
npu.empty_cache()
assert npu.memory_reserved() == 0
