"""One of two ranks of `torch.distributed` with the hccl back end. Its arguments name what it does."""

import copy
import os
import socket
import sys

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch._C._distributed_c10d import TCPStore

RANK = int(os.environ["RANK"])
PEER = 1 - RANK


def of(rank: int) -> list[float]:
    return [value + 10.0 * rank for value in (1, 2, 3, 4)]


def own() -> Tensor:
    return torch.tensor(of(RANK)).to("npu")


def blank(length: int) -> Tensor:
    return torch.zeros(length).to("npu")


def expect(tensor: Tensor, values: list[float]) -> None:
    assert tensor.cpu().tolist() == values, (tensor.cpu(), values)


def collectives() -> None:
    """The same calls as ascend-hccl's example `beside_pytorch`."""
    dist.all_reduce(data := own())
    expect(data, [12, 14, 16, 18])
    dist.all_reduce(data := torch.tensor([2 + RANK]).to("npu"), dist.ReduceOp.PRODUCT)
    expect(data, [6])
    dist.reduce(data := own(), 0, dist.ReduceOp.MAX)
    expect(data, of(1))
    dist.broadcast(data := own(), 1)
    expect(data, of(1))
    dist.all_gather_into_tensor(data := blank(8), own())
    expect(data, of(0) + of(1))
    dist.reduce_scatter_tensor(data := blank(2), own())
    expect(data, [16, 18] if RANK else [12, 14])
    dist.scatter(data, None if RANK else list(own().chunk(2)), 0)
    expect(data, [3, 4] if RANK else [1, 2])
    dist.all_to_all_single(data := blank(4), own())
    expect(data, [3, 4, 13, 14] if RANK else [1, 2, 11, 12])
    received = [3, 3] if RANK else [1, 1]
    dist.all_to_all_single(parts := blank(sum(received)), own(), received, [1, 3])
    expect(parts, [2, 3, 4, 12, 13, 14] if RANK else [1, 11])
    ring = [dist.P2POp(dist.isend, own(), PEER), dist.P2POp(dist.irecv, data, PEER)]
    for work in dist.batch_isend_irecv(ring):
        work.wait()
    expect(data, of(PEER))
    data = own()
    if RANK:
        dist.recv(data, PEER)
    else:
        dist.send(data, PEER)
    expect(data, of(0))
    dist.barrier()


def lists() -> None:
    """The forms that take lists or objects, and a second group."""
    dist.all_gather(parts := [blank(4), blank(4)], own())
    expect(parts[PEER], of(PEER))
    dist.reduce_scatter(data := blank(4), [own(), own()])
    expect(data, [12, 14, 16, 18])
    dist.all_to_all(parts := [blank(4), blank(4)], [own(), own()])
    expect(parts[PEER], of(PEER))
    parts = [blank(4), blank(4)]
    dist.gather(own(), None if RANK else parts, 0)
    expect(parts[1], [0] * 4 if RANK else of(1))
    names = [f"rank {RANK}"]
    dist.broadcast_object_list(names, 1)
    assert names == ["rank 1"]
    group = dist.new_group([0, 1])
    work = dist.all_reduce(data := own(), dist.ReduceOp.MIN, group, async_op=True)
    work.wait()
    expect(data, of(0))


def train() -> None:
    """Each rank takes half of each batch, and must follow one process that takes all of it."""
    torch.manual_seed(0)
    alone = nn.Sequential(nn.Linear(8, 16), nn.Tanh(), nn.Linear(16, 1))
    inputs = torch.randn(20, 32, 8)
    targets = inputs.sum(2, keepdim=True).sin()
    # Rank 1 starts from other weights, which DDP must replace.
    own_copy = copy.deepcopy(alone)
    if RANK:
        nn.init.zeros_(own_copy.get_parameter("0.weight"))
    shared = nn.parallel.DistributedDataParallel(own_copy.to("npu"), device_ids=[RANK])

    def step(model: nn.Module, x: Tensor, y: Tensor) -> Tensor:
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        optimizer.zero_grad()
        error = model(x) - y
        loss: Tensor = (error * error).mean()
        torch.autograd.backward(loss)
        optimizer.step()
        return loss.detach()

    worst = 0.0
    for x, y in zip(inputs, targets, strict=True):
        expected = step(alone, x, y).item()
        loss = step(shared, x.chunk(2)[RANK].to("npu"), y.chunk(2)[RANK].to("npu"))
        dist.all_reduce(loss)
        worst = max(worst, abs(loss.item() / 2 / expected - 1))
        assert abs(loss.item() / 2 / expected - 1) < 1e-4, (loss.item() / 2, expected)
    print(f"20 steps of DDP follow one process's loss within {worst:.1e}")


def host_store_on_loopback() -> TCPStore:
    """PyTorch would listen on every address. `init_process_group` takes over this server."""
    host, port = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
    listener = socket.create_server((host, port)).detach()
    return TCPStore(
        host,
        port,
        is_master=True,
        wait_for_workers=False,
        multi_tenant=True,
        master_listen_fd=listener,
    )


if __name__ == "__main__":
    # Under torchrun an agent has the store. This rank can stand in for it.
    is_host = RANK == 0 or "TORCHELASTIC_USE_AGENT_STORE" in os.environ
    store = host_store_on_loopback() if is_host else None
    torch.get_device_module("npu").set_device(RANK)
    dist.init_process_group("hccl")
    for name in sys.argv[1:]:
        {"collectives": collectives, "lists": lists, "train": train}[name]()
    dist.destroy_process_group()
    print(f"PyTorch rank {RANK} passed")
