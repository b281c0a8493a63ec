"""torch_npu's NPUGraph. With the argument `freed`, its input is freed before a replay."""

import sys
from typing import Any

import torch

npu: Any = torch.get_device_module("npu")

model = torch.nn.Sequential(torch.nn.Linear(8, 16), torch.nn.ReLU())
inputs = torch.randn(3, 4, 8)
expected = model(inputs).softmax(-1).detach()
model.to("npu")
# Large, so that it has a segment of its own.
storage = torch.zeros(8 << 20, device="npu")
x = storage[:32].view(4, 8)
graph = npu.NPUGraph()
with torch.no_grad(), npu.graph(graph):
    y = model(x).softmax(-1)

for values, result in zip(inputs, expected, strict=True):
    x.copy_(values)
    graph.replay()
    torch.testing.assert_close(y.cpu(), result)

if sys.argv[1:] == ["freed"]:
    del storage, x
    npu.empty_cache()
    graph.replay()
    npu.synchronize()
