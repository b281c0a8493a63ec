"""What the simulator noted in all of a command's processes. See its summary.rs."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

FINDINGS_SHOWN = 5
ACLOP = "aclop "


def printable(text: str) -> str:
    """A program's own names reach the notes, and must not steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


@dataclass
class Summary:
    kinds: Counter[str] = field(default_factory=Counter)
    first_findings: list[str] = field(default_factory=list)
    not_simulated: set[str] = field(default_factory=set)

    @property
    def findings(self) -> int:
        return sum(self.kinds.values())

    def add(self, topic: str, text: str) -> None:
        if topic == "not simulated":
            self.not_simulated.add(text)
            return
        self.kinds[text.partition(" ")[0]] += 1
        if len(self.first_findings) < FINDINGS_SHOWN:
            self.first_findings.append(text)

    def lines(self) -> Iterator[str]:
        if self.findings:
            counts = ", ".join(f"{n} {kind}" for kind, n in self.kinds.most_common())
            noun = "finding" if self.findings == 1 else "findings"
            yield f"ascend-sim: {self.findings} {noun}: {counts}"
            yield from (f"  {finding}" for finding in self.first_findings)
            if self.findings > FINDINGS_SHOWN:
                yield f"  and {self.findings - FINDINGS_SHOWN} more"
        single = sorted(
            n[len(ACLOP) :] for n in self.not_simulated if n.startswith(ACLOP)
        )
        if names := sorted(n for n in self.not_simulated if not n.startswith(ACLOP)):
            yield f"ascend-sim: asked for, and not simulated: {', '.join(names)}"
        if single:
            yield f"ascend-sim: asked for through aclop, and not simulated: {', '.join(single)}"


def read(path: Path) -> Summary:
    summary = Summary()
    try:
        with path.open(errors="replace") as notes:
            for line in notes:
                topic, text = json.loads(line)
                summary.add(topic, printable(text))
    except (OSError, ValueError, TypeError) as error:
        # Findings may have been lost, so the run cannot count as clean.
        summary.add("finding", f"Unreadable notes: {printable(str(error))}")
    return summary
