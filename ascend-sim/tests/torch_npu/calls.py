"""The differences between two clients' calls of aclnn operators, as the trace records them."""

import difflib
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

TENSOR = re.compile(
    r"(?P<dtype>\w+)(?P<shape>\[.*?\]) strides=(?P<strides>\[.*?\]) offset=(?P<offset>\d+) "
    r"format=(?P<format>\w+) storage=(?P<storage>\[.*?\])"
)
SCALAR = re.compile(r"(?P<dtype>[a-z]+\d*) (?P<value>\S+)")
AXES = ("dim", "dims", "axis", "axes")
CONVERSIONS = ("Cast", "InplaceCopy")

# A phase 1: the operator's name, and its arguments by their parameters' names.
Plan = tuple[str, dict[str, str]]
# What differs, then how it is in our call and in theirs.
Aspect = tuple[str, str, str]


class Difference(NamedTuple):
    """`where` is one of:

    - `operators`: other operators are called
    - `conversions`: only the calls of Cast and InplaceCopy differ
    - `Operator.parameter.aspect`: `given`, `length`, `dtype`, `shape`, `strides`, `offset`,
      `format`, `storage`, `scalar_dtype`, `value`, or `spelling` for the same axes
    """

    where: str
    ours: str
    theirs: str


def plans(events: list[dict[str, Any]]) -> list[Plan]:
    named = (
        (re.fullmatch(r"aclnn(\w+)GetWorkspaceSize", e["name"]), e) for e in events
    )
    return [(name[1], event["args"]) for name, event in named if name]


def layout(tensor: re.Match[str]) -> dict[str, str]:
    """Leaves out what no kernel uses: the stride of an axis of 1, and an empty tensor's place."""
    shape, strides = json.loads(tensor["shape"]), json.loads(tensor["strides"])
    used = [stride for n, stride in zip(shape, strides, strict=True) if n > 1]
    unused = {} if all(shape) else {"strides": "", "offset": "", "storage": ""}
    return tensor.groupdict() | {"strides": str(used)} | unused


def of_tensors(ours: re.Match[str], theirs: re.Match[str]) -> Iterator[Aspect]:
    a, b = layout(ours), layout(theirs)
    # Another shape brings other strides, and perhaps another format.
    for aspect in ["shape", "dtype"] if a["shape"] != b["shape"] else a:
        if a[aspect] == b[aspect]:
            continue
        is_longer = aspect == "storage" and json.loads(a[aspect]) == [
            n + 1 for n in json.loads(b[aspect])
        ]
        yield aspect, "one more" if is_longer else a[aspect], b[aspect]


def of_values(ours: str, theirs: str) -> Iterator[Aspect]:
    if (a := TENSOR.fullmatch(ours)) and (b := TENSOR.fullmatch(theirs)):
        yield from of_tensors(a, b)
    elif (a := SCALAR.fullmatch(ours)) and (b := SCALAR.fullmatch(theirs)):
        if a["dtype"] != b["dtype"]:
            yield "scalar_dtype", a["dtype"], b["dtype"]
        if float(a["value"]) != float(b["value"]) and a["value"] != b["value"]:
            yield "value", a["value"], b["value"]
    else:
        yield "value", ours, theirs


def axes(text: str, arguments: dict[str, str]) -> set[int]:
    """An empty list, or none, means all."""
    first = next(filter(None, map(TENSOR.match, arguments.values())))
    rank = max(len(json.loads(first["shape"])), 1)
    return {int(axis) % rank for axis in re.findall(r"-?\d+", text)} or set(range(rank))


def of_arguments(
    parameter: str, ours: dict[str, str], theirs: dict[str, str]
) -> Iterator[Aspect]:
    a, b = ours[parameter], theirs[parameter]
    if a == b:
        return
    if parameter in AXES and axes(a, ours) == axes(b, theirs):
        yield "spelling", a, b
    elif "NULL" in (a, b):
        yield "given", str(a != "NULL"), str(b != "NULL")
    elif a.count(";") != b.count(";"):
        yield "length", str(a.count(";") + 1), str(b.count(";") + 1)
    else:
        for pair in zip(a.split("; "), b.split("; "), strict=True):
            yield from of_values(*pair) if pair[0] != pair[1] else ()


def passed_on(side: list[Plan], matched: set[int]) -> set[str]:
    """The tensors of the calls that only this side makes."""
    extra = (arguments for at, (_, arguments) in enumerate(side) if at not in matched)
    return {
        text
        for arguments in extra
        for text in arguments.values()
        if TENSOR.fullmatch(text)
    }


def differences(ours: list[Plan], theirs: list[Plan]) -> Iterator[Difference]:
    a, b = ([name for name, _ in side] for side in (ours, theirs))
    if a != b:
        rest = [[name for name in side if name not in CONVERSIONS] for side in (a, b)]
        yield Difference(
            "conversions" if rest[0] == rest[1] else "operators",
            " ".join(a),
            " ".join(b),
        )
    blocks = difflib.SequenceMatcher(None, a, b).get_matching_blocks()
    pairs = [(i + n, j + n) for i, j, size in blocks for n in range(size)]
    # A tensor that an extra call makes or converts differs because of that call.
    explained = (
        passed_on(ours, {i for i, _ in pairs}),
        passed_on(theirs, {j for _, j in pairs}),
    )
    for i, j in pairs:
        (operator, mine), (_, other) = ours[i], theirs[j]
        for parameter in mine:
            if mine[parameter] in explained[0] or other[parameter] in explained[1]:
                continue
            for aspect, *values in of_arguments(parameter, mine, other):
                yield Difference(f"{operator}.{parameter}.{aspect}", *values)
