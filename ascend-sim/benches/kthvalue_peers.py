"""The peers of the kthvalue benchmark: numpy.argpartition and torch.kthvalue.

kthvalue.rs runs this as `kthvalue_peers.py ROWS COLUMNS DIM K` and writes the f32
matrix to its stdin. It answers with a line of versions, then numpy's values and
torch's as raw f32. After that, each line on stdin asks for one timing of both.
"""

import sys
import time
from collections.abc import Callable

import numpy as np
import torch

TORCH_THREADS = 2


def seconds(call: Callable[[], object]) -> float:
    """Times one call. Freeing its result is not counted."""
    start = time.perf_counter()
    result = call()
    elapsed = time.perf_counter() - start
    del result
    return elapsed


def main() -> None:
    rows, columns, dim, k = map(int, sys.argv[1:])
    torch.set_num_threads(TORCH_THREADS)
    raw = sys.stdin.buffer.read(4 * rows * columns)
    # The copy is memory of numpy's own, aligned and in huge pages as it prefers.
    array = np.frombuffer(raw, np.float32).reshape(rows, columns).copy()
    tensor = torch.from_numpy(array)

    print(f"numpy {np.__version__}, torch {torch.__version__}", flush=True)
    indices = np.argpartition(array, k - 1, axis=dim).take([k - 1], axis=dim)
    sys.stdout.buffer.write(np.take_along_axis(array, indices, dim).tobytes())
    sys.stdout.buffer.write(torch.kthvalue(tensor, k, dim).values.numpy().tobytes())
    sys.stdout.buffer.flush()

    for _ in sys.stdin.buffer:
        # torch goes first, so that its threads are idle again before the simulator runs.
        by_torch = seconds(lambda: torch.kthvalue(tensor, k, dim))
        by_numpy = seconds(lambda: np.argpartition(array, k - 1, axis=dim))
        print(by_numpy, by_torch, flush=True)


if __name__ == "__main__":
    main()
