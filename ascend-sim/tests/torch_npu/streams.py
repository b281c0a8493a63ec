"""Two mistakes with streams that hardware lets pass. `streams.py NAME` makes one, and
`streams.py` runs the corrected twins."""

import sys

import torch

npu = torch.get_device_module("npu")


def wait_stream(is_correct: bool) -> None:
    side = npu.Stream()
    x = torch.arange(1024.0).to("npu") + 1
    if is_correct:
        side.wait_stream(npu.current_stream())
    with npu.stream(side):
        y = x * 2
        assert torch.equal(y.cpu(), torch.arange(1.0, 1025.0) * 2)


def record_stream(is_correct: bool) -> None:
    side = npu.Stream()
    x = torch.arange(1024.0).to("npu")
    other = torch.zeros(1024).to("npu")
    side.wait_stream(npu.current_stream())
    with npu.stream(side):
        y = x * 2
    if is_correct:
        x.record_stream(side)
    del x
    # The allocator gives this the block of `x`, which the side stream may still be reading.
    reused = other + 7
    npu.synchronize()
    assert torch.equal(y.cpu(), torch.arange(1024.0) * 2)
    assert reused.cpu().eq(7).all()


def routine_calls() -> None:
    """What torch_npu does every day, and only the level `strict` objects to."""
    free, total = npu.mem_get_info()  # Before any call has chosen a device.
    assert 0 < free <= total
    assert npu.get_device_properties(0).cube_core_num > 0
    pageable = torch.arange(64.0)
    for host in (pageable, pageable.pin_memory()[1:]):
        x = host.to("npu", non_blocking=True)
        assert torch.equal(x.to("npu:1").cpu(), host)


if __name__ == "__main__":
    if sys.argv[1:]:
        {"wait_stream": wait_stream, "record_stream": record_stream}[sys.argv[1]](False)
    else:
        routine_calls()
        wait_stream(True)
        record_stream(True)
