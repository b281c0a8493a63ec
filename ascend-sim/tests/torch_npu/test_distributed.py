"""Unchanged `torch.distributed` in two processes, alone and beside ranks of ascend-hccl."""

import json
import os
import shlex
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from installed import HERE, run

PYTORCH = [sys.executable, "distributed.py"]


def build_rust_rank() -> list[str]:
    build = "build --package ascend-hccl --example beside_pytorch --message-format json"
    cargo = [os.environ.get("CARGO", "cargo"), *build.split()]
    lines = subprocess.check_output(cargo, cwd=HERE, text=True).splitlines()
    return [path for line in lines if (path := json.loads(line).get("executable"))]


class Distributed(unittest.TestCase):
    def launch(self, first: list[str], second: list[str], *variables: str) -> list[str]:
        """Runs two ranks, and gives the calls of HCCL that they made, with their arguments."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        script = f"RANK=0 {shlex.join(first)} & RANK=1 {shlex.join(second)} && wait $!"
        launcher = ["WORLD_SIZE=2", "MASTER_ADDR=127.0.0.1", f"MASTER_PORT={port}"]
        launcher += ["ASCEND_BACKEND=cann", *variables]
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder, "trace.json")
            result = run(f"--trace={trace}", "--", "env", *launcher, "sh", "-c", script)
            events = json.loads(trace.read_text())
        print(result.stdout, end="")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(result.stdout.count("passed"), 2)
        self.assertNotRegex(result.stderr, "ascend-sim:|run on the CPU|running on CPU")
        arguments = [event.get("args", {}) for event in events]
        return sorted(it["call"] for it in arguments if it.get("step") == "send")

    def test_each_collective_and_ddp_training(self) -> None:
        rank = [*PYTORCH, "collectives", "lists", "train"]
        self.launch(rank, rank)

    def test_rust_and_pytorch_share_a_communicator_and_make_the_same_calls(
        self,
    ) -> None:
        rust, pytorch = build_rust_rank(), [*PYTORCH, "collectives"]
        ours = self.launch(rust, rust)
        self.assertEqual(len(ours), 24)
        self.assertEqual(self.launch(rust, pytorch, "P2P_HCCL_BUFFSIZE=0"), ours)
        self.assertEqual(self.launch(pytorch, rust, "P2P_HCCL_BUFFSIZE=0"), ours)
        agent = "TORCHELASTIC_USE_AGENT_STORE=True"
        self.assertEqual(self.launch(rust, pytorch, "P2P_HCCL_BUFFSIZE=0", agent), ours)
