"""Starting the `ascend-sim` command that the wheel has installed beside this Python."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
RUN = [str(Path(sys.executable).with_name("ascend-sim")), "run"]
Result = subprocess.CompletedProcess[str]


def run(*arguments: str) -> Result:
    return subprocess.run(
        [*RUN, *arguments],
        cwd=HERE,
        capture_output=True,
        text=True,
        timeout=1200,
        check=False,
    )


def python(*arguments: str, options: tuple[str, ...] = ()) -> Result:
    return run(*options, "--", sys.executable, *arguments)
