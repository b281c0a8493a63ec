"""The `ascend-sim` command."""

from __future__ import annotations

import argparse
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from . import home, summary

# A shell's statuses. The first is also argparse's.
BAD_USAGE, CANNOT_EXECUTE, NOT_FOUND, KILLED = 2, 126, 127, 128


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="ascend-sim", description="A CPU stand-in for Huawei Ascend's CANN."
    )
    run = parser.add_subparsers(required=True, metavar="run").add_parser(
        "run",
        help="run a command on simulated NPUs",
        usage="ascend-sim run [options] -- COMMAND [ARGUMENT ...]",
        description="Runs a command on simulated NPUs and passes on its status. "
        "A finding in any of its processes turns a status of 0 into 1. "
        "Each option's default can be set by its variable, such as ASCEND_SIM_SOC.",
    )

    def default(name: str, otherwise: str) -> str:
        return os.environ.get(f"ASCEND_SIM_{name}") or otherwise

    run.add_argument(
        "--soc",
        metavar="S",
        default=default("SOC", "Ascend910B3"),
        help="the chip (default: %(default)s)",
    )
    run.add_argument(
        "--devices",
        metavar="N",
        default=default("DEVICES", "2"),
        help="how many devices (default: %(default)s)",
    )
    run.add_argument(
        "--cann",
        metavar="V",
        default=default("CANN", "9"),
        help="the version of CANN: 8.1 or 9 (default: %(default)s)",
    )
    run.add_argument(
        "--checks",
        choices=["hardware", "strict", "warn"],
        default=default("CHECKS", "hardware"),
        help="hardware: fail on what would go wrong on a chip; strict: also on leaks and on "
        "the strictest rule of any CANN; warn: print, and fail nothing (default: %(default)s)",
    )
    run.add_argument(
        "--trace",
        metavar="FILE",
        default=default("TRACE", ""),
        help="write a timeline that ui.perfetto.dev opens",
    )
    run.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    if options.command[:1] == ["--"]:
        del options.command[0]
    if not options.command:
        run.error("name a command, as in: ascend-sim run -- pytest")
    return options


def prepare(options: argparse.Namespace, folder: Path) -> None:
    """Makes this process's environment that of the simulated machine."""
    os.environ.update(
        home.lay_out(folder / "cann", options.cann),
        ASCEND_SIM_SOC=options.soc,
        ASCEND_SIM_DEVICES=options.devices,
        ASCEND_SIM_CANN=options.cann,
        ASCEND_SIM_CHECKS=options.checks,
        ASCEND_SIM_SUMMARY=str(folder / "summary"),
    )
    (folder / "summary").touch()
    # Only at this level does torch_npu say which operator it could not find.
    if os.environ.get("ASCEND_GLOBAL_LOG_LEVEL") not in ("0", "1"):
        os.environ["ASCEND_GLOBAL_LOG_LEVEL"] = "2"
    home.check_machine(folder / "cann")
    if options.trace:
        trace = Path(options.trace).absolute()
        if trace.exists() and not trace.is_file():
            raise ValueError(f"the trace must be an ordinary file, and {trace} is not")
        trace.write_text("[\n]\n")
        os.environ["ASCEND_SIM_TRACE"] = str(trace)


def execute(command: list[str]) -> int:
    # A terminal sends the first two to the command as well.
    ignored, passed_on = (
        (signal.SIGINT, signal.SIGQUIT),
        (signal.SIGTERM, signal.SIGHUP),
    )
    # They wait until their handlers are set, which is after the command has started.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, ignored + passed_on)

    def unblock() -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    try:
        # Descriptors that the caller passed on, such as make's, stay open.
        child = subprocess.Popen(command, close_fds=False, preexec_fn=unblock)  # noqa: PLW1509 (one thread)
    except OSError as error:
        unblock()
        print(
            f"ascend-sim: cannot run {command[0]!r}: {error.strerror}", file=sys.stderr
        )
        return NOT_FOUND if isinstance(error, FileNotFoundError) else CANNOT_EXECUTE
    for number in ignored:
        signal.signal(number, signal.SIG_IGN)
    for number in passed_on:
        signal.signal(number, lambda received, _: child.send_signal(received))
    unblock()
    status = child.wait()
    return status if status >= 0 else KILLED - status


def main(arguments: list[str] | None = None) -> int:
    options = parse(arguments)
    with tempfile.TemporaryDirectory(prefix="ascend-sim-") as folder:
        try:
            prepare(options, Path(folder))
        except (OSError, ValueError) as error:
            print(f"ascend-sim: {error}", file=sys.stderr)
            return BAD_USAGE
        status = execute(options.command)
        notes = summary.read(Path(folder) / "summary")
    for line in notes.lines():
        print(line, file=sys.stderr)
    return status or int(notes.findings > 0 and options.checks != "warn")


if __name__ == "__main__":
    sys.exit(main())
