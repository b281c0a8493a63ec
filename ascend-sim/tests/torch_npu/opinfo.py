"""PyTorch's own OpInfo samples on "npu", against the CPU. Run it under `ascend-sim run`.

With no names it runs opinfo_entries.txt. Every outcome but agreement needs a reason in
opinfo_reasons.toml.
"""

import argparse
import contextlib
import faulthandler
import fnmatch
import os
import re
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomllib
import torch
from tensors import on_npu
from torch import Tensor
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map

HERE = Path(__file__).parent
DTYPES = {
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "i32": torch.int32,
    "i64": torch.int64,
    "bool": torch.bool,
}
# Both relative and absolute. Other dtypes must be equal.
TOLERANCES = {
    torch.float64: 1e-9,
    torch.float32: 5e-5,
    torch.float16: 4e-3,
    torch.bfloat16: 3e-2,
}
REFUSALS = (RuntimeError, IndexError, TypeError, ValueError)
HUNG_AFTER_SECONDS = 120
LEAST_ENTRIES = 150
LEAST_SHARE_OF_F32 = 0.95


@dataclass(frozen=True)
class Outcome:
    entry: str
    form: str  # plain, inplace or grad
    dtype: str
    verdict: str  # agrees, refused or differs
    message: str
    sample: str


def pick_equal_elements(x: Any, ours: Tensor, theirs: Tensor) -> bool:
    """Whether two tensors of indices pick equal elements of `x`, along some axis."""
    for axis in range(x.dim() if isinstance(x, Tensor) else 0):
        with contextlib.suppress(RuntimeError, IndexError):
            a, b = (
                i if i.dim() == x.dim() else i.unsqueeze(axis) for i in (ours, theirs)
            )
            if torch.equal(x.gather(axis, a), x.gather(axis, b)):
                return True
    return False


def difference(x: Any, got: Any, expected: Any) -> str:
    got, expected = tree_leaves(got), tree_leaves(expected)
    if len(got) != len(expected):
        return f"{len(got)} outputs, not {len(expected)}"
    for at, (ours, theirs) in enumerate(zip(got, expected, strict=True)):
        if not isinstance(theirs, Tensor):
            if repr(ours) != repr(theirs):
                return f"output {at}: {ours}, not {theirs}"
            continue
        if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
            return f"output {at}: {describe(ours)}, not {describe(theirs)}"
        tolerance = TOLERANCES.get(theirs.dtype, 0)
        close = (
            torch.isclose(ours, theirs, tolerance, tolerance, equal_nan=True)
            if tolerance
            else ours == theirs
        )
        if not close.all():
            if ours.dtype == torch.int64 and pick_equal_elements(x, ours, theirs):
                return f"output {at}: other indices of equal elements"
            return f"output {at}: value {ours[~close][0]}, not {theirs[~close][0]}"
    return ""


def describe(value: object) -> str:
    if isinstance(value, Tensor):
        return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}"
    return repr(value)


def cause(error: Exception) -> str:
    """The simulator's message, or else torch_npu's first line."""
    ours = re.search(r"ascend-sim: (.*)", str(error))
    return ours[1] if ours else str(error).strip().partition("\n")[0]


def gradients(function: Callable[..., Any]) -> Callable[..., Any]:
    """Gives the inputs' gradients, under output gradients that are the same on each device."""

    def backward(*args: Any, **kwargs: Any) -> Any:
        def floats(tree: Any) -> list[Tensor]:
            tensors = (x for x in tree_leaves(tree) if isinstance(x, Tensor))
            return [x for x in tensors if x.requires_grad]

        outputs = floats(function(*args, **kwargs))
        weights = [
            torch.arange(x.numel()).cos().reshape(x.shape).to(x.dtype).to(x.device)
            for x in outputs
        ]
        inputs = floats((args, kwargs))
        return torch.autograd.grad(outputs, inputs, weights, allow_unused=True)

    return backward


def attempt(function: Callable[..., Any], sample: Any) -> tuple[str, str] | None:
    """The verdict and its message, or None where the CPU refuses too."""
    args = (sample.input, *sample.args)
    npu_args, npu_kwargs = tree_map(on_npu, (args, sample.kwargs))
    if "device" in npu_kwargs:
        npu_kwargs["device"] = "npu"
    try:
        expected = function(*args, **sample.kwargs)
    except REFUSALS:
        return None
    try:
        got = function(*npu_args, **npu_kwargs)
        got = tree_map(lambda x: x.cpu() if isinstance(x, Tensor) else x, got)
    except REFUSALS as error:
        return "refused", cause(error)
    message = difference(sample.input, got, expected)
    return ("differs" if message else "agrees"), message


def outcomes(info: Any, dtypes: list[str], with_grad: bool) -> Iterator[Outcome]:
    for dtype in dtypes:
        if not info.supports_dtype(DTYPES[dtype], "cpu"):
            continue
        forms = {"plain": info.op, "inplace": info.inplace_variant}
        if with_grad and dtype == "f32":
            forms["grad"] = gradients(info.op)
        for form, function in forms.items():
            torch.manual_seed(0)
            samples = info.sample_inputs("cpu", DTYPES[dtype], form == "grad")
            for sample in samples if function else ():
                if form == "inplace" and sample.broadcasts_input:
                    continue
                # torch_npu computes these on the CPU.
                if info.name == "scatter" and "reduce" in sample.kwargs:
                    continue
                shown = tree_map(describe, (sample.input, *sample.args, sample.kwargs))
                if result := attempt(function, sample):
                    text = str(shown).replace("'", "")
                    yield Outcome(info.full_name, form, dtype, *result, text)


def explains(reason: dict[str, Any], outcome: Outcome) -> bool:
    patterns = reason["entries"].split()
    return (
        reason["verdict"] == outcome.verdict
        and any(fnmatch.fnmatchcase(outcome.entry, pattern) for pattern in patterns)
        and outcome.dtype in reason.get("dtypes", " ".join(DTYPES)).split()
        and outcome.form == reason.get("form", outcome.form)
        and re.search(reason["message"], outcome.message) is not None
        and re.search(reason.get("sample", ""), outcome.sample) is not None
    )


def listed_entries() -> dict[str, bool]:
    """Each entry, and whether its gradients are compared too."""
    lines = (HERE / "opinfo_entries.txt").read_text().splitlines()
    rows = (line.split() for line in lines if line and not line.startswith("#"))
    return {name: flags == ["grad"] for name, *flags in rows}


def judge(results: list[Outcome], is_whole: bool) -> list[str]:
    """Prints the counts, and gives what is wrong."""
    reasons = tomllib.loads((HERE / "opinfo_reasons.toml").read_text())["reason"]
    used: set[int] = set()
    unlisted: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in results:
        found = {at for at, reason in enumerate(reasons) if explains(reason, outcome)}
        used |= found
        if outcome.verdict != "agrees" and not found:
            kind = re.sub(
                r"value .*|\[.*?\]|\b\d+\b|\b[fiub]+\d+\b", "", outcome.message
            )
            unlisted[f"{outcome.entry} {outcome.form} {kind}"].append(outcome)
    problems = [
        f"{first.entry} ({first.form}) {first.verdict}, {1 + len(rest)} times in "
        f"{' '.join(dict.fromkeys(x.dtype for x in (first, *rest)))}: "
        f"{first.message[:200]} <- {first.sample[:200]}"
        for first, *rest in unlisted.values()
    ]

    f32 = [x for x in results if (x.dtype, x.form) == ("f32", "plain")]
    share = sum(x.verdict != "refused" for x in f32) / max(len(f32), 1)
    entries = len({x.entry for x in results if x.verdict == "agrees"})
    counts = dict(Counter(x.verdict for x in results))
    print(f"{entries} entries; {counts}; {share:.1%} of {len(f32)} f32 samples ran")
    if is_whole:
        unused = (reason for at, reason in enumerate(reasons) if at not in used)
        problems += [f"a reason explains nothing: {reason}" for reason in unused]
        if entries < LEAST_ENTRIES or share < LEAST_SHARE_OF_F32:
            problems.append(
                f"at least {LEAST_ENTRIES} entries and {LEAST_SHARE_OF_F32:.0%} must run"
            )
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="entries or patterns, listed or not")
    parser.add_argument("--dtype", action="append", choices=DTYPES)
    parser.add_argument("--grad", action="store_true", help="gradients of all of them")
    parser.add_argument("--each", action="store_true", help="count for each entry")
    options = parser.parse_args()
    faulthandler.enable()
    # With torch_npu's task queue, one refusal spoils the rest of the process.
    os.environ["TASK_QUEUE_ENABLE"] = "0"
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)

    listed, known = listed_entries(), {info.full_name: info for info in op_db}
    names: list[str] = []
    for pattern in options.names or listed:
        names += fnmatch.filter(known, pattern) or parser.error(
            f"no entry is {pattern}"
        )
    results: list[Outcome] = []
    for name in names:
        faulthandler.dump_traceback_later(HUNG_AFTER_SECONDS, exit=True)
        with_grad = options.grad or listed.get(name, False)
        new = list(outcomes(known[name], options.dtype or list(DTYPES), with_grad))
        if options.each:
            print(name, dict(Counter(x.verdict for x in new)), flush=True)
        results += new
    problems = judge(results, not options.names and not options.dtype)
    print(*problems, sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
