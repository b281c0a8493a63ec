"""`ascend-sim run`: its status, its options and what it prints."""

import json
import shlex
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from installed import RUN, python, run

CLIENT = f"{shlex.quote(sys.executable)} acl_client.py"


class Command(unittest.TestCase):
    def test_a_correct_program_prints_nothing_of_ours(self) -> None:
        result = python("acl_client.py", "correct")
        self.assertEqual((result.returncode, result.stdout), (0, "0\n"))
        self.assertEqual(result.stderr, "")

    def test_the_commands_status_is_passed_on(self) -> None:
        for command, status in [
            (["sh", "-c", "exit 7"], 7),
            (["sh", "-c", f"{CLIENT} race; exit 7"], 7),
            (["sh", "-c", "kill -9 $$"], 137),
            (["no-such-command"], 127),
            (["/"], 126),
        ]:
            self.assertEqual(run("--", *command).returncode, status, command)

    def test_findings_of_child_processes_fail_the_run(self) -> None:
        hidden = f"{CLIENT} race 2>/dev/null"
        result = run("--", "sh", "-c", f"{hidden} & {hidden}; wait; true")
        self.assertEqual((result.returncode, result.stdout), (1, "507000\n" * 2))
        self.assertIn("ascend-sim: 2 findings: 2 Race\n", result.stderr)
        self.assertIn("Race in aclrtMemsetAsync", result.stderr)

    def test_warn_prints_a_finding_and_fails_nothing(self) -> None:
        result = python("acl_client.py", "race", options=("--checks", "warn"))
        self.assertEqual((result.returncode, result.stdout), (0, "0\n"))
        self.assertIn("1 finding: 1 Race", result.stderr)

    def test_strict_reports_leaks(self) -> None:
        result = python("acl_client.py", "correct", options=("--checks", "strict"))
        self.assertEqual(result.returncode, 1)
        self.assertIn("4 findings: 4 Leak", result.stderr)

    def test_the_summary_names_what_is_not_simulated(self) -> None:
        result = python("acl_client.py", "missing")
        self.assertEqual(
            result.stderr,
            "ascend-sim: asked for, and not simulated: aclmdlInitDump\n"
            "ascend-sim: asked for through aclop, and not simulated: Odd\\x1b[2J\n",
        )

    def test_the_options_describe_the_machine(self) -> None:
        script = """
import ctypes
acl, count = ctypes.CDLL("libascendcl.so"), ctypes.c_uint32()
acl.aclrtGetSocName.restype = ctypes.c_char_p
acl.aclrtGetDeviceCount(ctypes.byref(count))
print(acl.aclrtGetSocName().decode(), count.value, hasattr(acl, "aclrtLaunchHostFunc"))
"""
        options = ("--soc", "Ascend310P3", "--devices", "5")
        self.assertEqual(
            python("-c", script, options=options).stdout, "Ascend310P3 5 True\n"
        )
        old = python("-c", script, options=("--cann", "8.1"))
        self.assertEqual(old.stdout, "Ascend910B3 2 False\n")

    def test_a_bad_option_is_refused_before_the_command_runs(self) -> None:
        for option, value in [
            ("--soc", "Ascend911"),
            ("--devices", "65"),
            ("--cann", "7"),
            ("--checks", "loose"),
            ("--trace", "/no/such/folder/trace.json"),
            ("--trace", "/tmp"),
        ]:
            result = run(option, value, "--", "echo", "ran")
            self.assertEqual((result.returncode, result.stdout), (2, ""), option)
            self.assertIn(value, result.stderr)

    def test_a_request_to_end_reaches_the_command_and_the_home_is_removed(self) -> None:
        command = ["sh", "-c", "echo $ASCEND_HOME_PATH; exec sleep 600"]
        with subprocess.Popen([*RUN, "--", *command], stdout=subprocess.PIPE) as runner:
            assert runner.stdout
            home = Path(runner.stdout.readline().decode().strip())
            self.assertTrue((home / "lib64/libascendcl.so").exists())
            runner.terminate()
        self.assertEqual(runner.returncode, 128 + signal.SIGTERM)
        self.assertFalse(home.exists())

    def test_processes_share_one_trace_that_replaces_the_old_one(self) -> None:
        with tempfile.NamedTemporaryFile("w+") as file:
            print("an earlier trace", file=file, flush=True)
            both = f"{CLIENT} correct & {CLIENT} correct; wait"
            run("--trace", file.name, "--", "sh", "-c", both)
            events = json.loads(Path(file.name).read_text())
        waits = [event for event in events if event.get("flow_in")]
        self.assertEqual(len({wait["pid"] for wait in waits}), 2)
        self.assertEqual(len({wait["bind_id"] for wait in waits}), 2)
