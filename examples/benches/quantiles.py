"""The Python half of the benchmark in quantiles.rs.

`find MODEL` prints the path of its weights. `each FILE Q` and `global FILE Q` print the seconds that
numpy needs to load the file and find the quantiles Q of the absolute values.
"""

import math
import sys
import time
from decimal import Decimal

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file


def partition(path: str, quantiles: list[Decimal], is_global: bool) -> float:
    start = time.perf_counter()
    arrays = (np.abs(x.float().numpy().ravel()) for x in load_file(path).values())
    for array in [np.concatenate(list(arrays))] if is_global else arrays:
        array.partition([max(math.ceil(q * array.size), 1) - 1 for q in quantiles])
    return time.perf_counter() - start


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["find", model]:
            print(hf_hub_download(model, "model.safetensors"))
        case ["each" | "global" as mode, file, listed]:
            print(partition(file, [*map(Decimal, listed.split(","))], mode == "global"))
        case _:
            sys.exit(__doc__)
