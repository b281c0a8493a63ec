"""Compares our wrappers' C calls with torch_npu's, which is tested on real chips.

Run it under `ascend-sim run --trace FILE`. Both sides run the cases of ascend-ops' comparison with
PyTorch. Every difference needs a reason in witness_reasons.toml.
"""

import fnmatch
import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tomllib
import torch
from calls import Difference, Plan, differences, plans
from tensors import on_npu
from torch import Tensor
from torch.nn import functional

npu = torch.get_device_module("npu")
HERE = Path(__file__).absolute().parent
ROOT = HERE.parents[2]
sys.path.append(str(ROOT / "ascend-ops/tests/pytorch"))
cases: Any = importlib.import_module("cases")
cases.DTYPES = {
    name: cases.DTYPES[name] for name in ("f32", "f16", "bf16", "i32", "i64", "bool")
}
# torch_npu chooses a format by rank.
cases.SHAPES = ([], [7], [3, 5], [2, 3, 4], [2, 2, 3, 2], [2, 2, 1, 3, 2])

# Where the reference of cases.py is not what a user of torch_npu would write.
PLAIN_FORMS: dict[str, Callable[..., Any]] = {
    "kthvalue": torch.kthvalue,
    "topk": torch.topk,
    "median_dim": torch.median,
    "gelu": lambda x, tanh: functional.gelu(x, approximate="tanh" if tanh else "none"),
    "layer_norm": functional.layer_norm,
    "rms_norm": torch.ops.npu.npu_rms_norm,
    "copy_from": lambda x, source: x.new_zeros(x.shape).copy_(source),
    "fill": lambda x, value: x.new_zeros(x.shape).fill_(value),
    "arange": lambda x, *bounds: torch.arange(*bounds, dtype=x.dtype, device="npu"),
    "var": lambda x, dims, less, keep: x.var(dims, correction=less, keepdim=keep),
    "std": lambda x, dims, less, keep: x.std(dims, correction=less, keepdim=keep),
    "prod": torch.prod,
    "prod_dim": torch.prod,
}
CASES_OF_A_KIND = 2

Case = tuple[str, list[Any]]
# A method, its arguments as text, our calls, and torch_npu's unless it refused.
Record = tuple[str, str, list[Plan], list[Plan] | None]


def chosen_cases(methods: list[str]) -> Iterator[Case]:
    """A few for each method, dtype, rank and kinds of argument."""
    counts = Counter[object]()
    for name, args in cases.cases():
        kind = (name, args[0].dtype, args[0].dim(), *map(type, args))
        counts[kind] += 1
        if counts[kind] <= CASES_OF_A_KIND and (name in methods or not methods):
            yield name, args


def show(args: list[Any]) -> str:
    return ", ".join(
        f"{cases.NAMES[x.dtype]}{list(x.shape)}" if isinstance(x, Tensor) else str(x)
        for x in args
    )


def their_plans(name: str, args: list[Any]) -> list[Plan] | None:
    """None where torch_npu, or the simulator under it, refuses the case."""
    trace = Path(os.environ["ASCEND_SIM_TRACE"])
    function = (
        PLAIN_FORMS.get(name) or cases.REFERENCES.get(name) or getattr(Tensor, name)
    )
    try:
        args = [on_npu(arg) for arg in args]
        npu.synchronize()
        # Cut to its first byte, the file counts as empty.
        os.truncate(trace, 1)
        function(*args)
        npu.synchronize()
    except (RuntimeError, IndexError):
        return None
    return plans(json.loads(trace.read_text())) if trace.stat().st_size > 1 else []


def our_plans(chosen: list[Case]) -> list[list[Plan] | None]:
    with tempfile.TemporaryDirectory() as folder:
        encoded = [
            {"operator": name, "args": [cases.encode(arg) for arg in args]}
            for name, args in chosen
        ]
        Path(folder, "cases.json").write_text(json.dumps(encoded))
        variables = {
            "ASCEND_BACKEND": "sim",
            "ASCEND_SIM_CHECKS": "strict",
            "ASCEND_SIM_TRACE": f"{folder}/trace.json",
            "ASCEND_WITNESS": folder,
        }
        command = [
            "test",
            "--quiet",
            "--package=ascend-ops",
            "--test",
            "witness",
            "--",
            "--ignored",
        ]
        cargo = os.environ.get("CARGO", "cargo")
        subprocess.run(
            [cargo, *command],
            cwd=ROOT,
            env=os.environ | variables,
            stdout=sys.stderr,
            check=True,
        )
        traces = json.loads(Path(folder, "ours.json").read_text())
    return [None if events is None else plans(events) for events in traces]


def explains(reason: dict[str, str], method: str, difference: Difference) -> bool:
    def among(name: str, patterns: str) -> bool:
        return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns.split())

    return (
        among(method, reason["methods"])
        and among(difference.where, reason["where"])
        and re.fullmatch(reason.get("ours", ".*"), difference.ours) is not None
        and re.fullmatch(reason.get("theirs", ".*"), difference.theirs) is not None
    )


def judge(records: list[Record]) -> list[str]:
    """Prints the counts, and gives what is wrong."""
    reasons = tomllib.loads((HERE / "witness_reasons.toml").read_text())["reason"]
    compared, same = Counter[str](), 0
    unlisted: dict[tuple[str, ...], str] = {}
    for method, shown, ours, theirs in records:
        if theirs is None:
            continue
        compared[method] += 1
        found = list(differences(ours, theirs))
        same += not found
        for difference in found:
            if not any(explains(reason, method, difference) for reason in reasons):
                where, a, b = difference
                kind = (method, where, *(() if "." in where else (a, b)))
                unlisted.setdefault(
                    kind, f"{method}({shown}), {where}: ours {a}, theirs {b}"
                )
    print(
        f"{compared.total()} cases of {len(compared)} methods compared, {same} with no "
        f"difference; torch_npu refused {len(records) - compared.total()} more"
    )
    never = sorted({method for method, *_ in records} - set(compared))
    return [
        *sorted(unlisted.values()),
        *(f"{method} was never compared" for method in never),
    ]


def main(methods: list[str]) -> int:
    # With torch_npu's task queue, one refusal spoils the rest of the process.
    os.environ["TASK_QUEUE_ENABLE"] = "0"
    warnings.simplefilter("ignore")
    chosen = list(chosen_cases(methods))
    records = [
        (name, show(args), ours, their_plans(name, args))
        for (name, args), ours in zip(chosen, our_plans(chosen), strict=True)
        if ours is not None
    ]
    print(npu.get_device_name(0), end=": ")
    problems = judge(records)
    print(*problems, sep="\n")
    return int(bool(problems) or not records)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
