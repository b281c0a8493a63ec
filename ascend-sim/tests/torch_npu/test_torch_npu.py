"""Programs on the unchanged torch_npu wheel, each under `ascend-sim run`."""

import tempfile
import unittest

from installed import Result, python


class TorchNpu(unittest.TestCase):
    def assert_passed(self, result: Result) -> None:
        print(result.stdout, end="")
        self.assertEqual(result.returncode, 0, result.stderr)
        # An operator that torch_npu computes on the CPU would prove nothing.
        self.assertNotRegex(result.stderr, "run on the CPU|running on CPU")

    def assert_passed_silently(self, result: Result) -> None:
        self.assert_passed(result)
        self.assertNotIn("ascend-sim:", result.stderr)

    def test_mistakes_with_streams_are_caught(self) -> None:
        for mistake, verb in [("wait_stream", "reads"), ("record_stream", "writes")]:
            result = python("streams.py", mistake)
            self.assertEqual(result.returncode, 1, result.stderr)
            self.assertRegex(
                result.stderr, rf"finding.*\n  Race in aclnn\w+: stream \w+ {verb}"
            )

    def test_their_corrected_twins_pass(self) -> None:
        for options in [(), ("--cann", "8.1"), ("--soc", "Ascend910_9391")]:
            self.assert_passed_silently(python("streams.py", options=options))

    def test_expandable_segments_move_their_pages(self) -> None:
        self.assert_passed_silently(python("expandable.py"))

    def test_a_graph_replays_and_its_freed_input_is_caught(self) -> None:
        self.assert_passed_silently(python("graphs.py"))
        self.assertRegex(python("graphs.py", "freed").stderr, "UseAfterFree in aclnn")

    def test_a_missing_operator_is_named(self) -> None:
        script = "import torch; torch.linalg.qr(torch.eye(2).npu()).Q.cpu()"
        result = python("-c", script)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, "asked for, and not simulated: aclnnLinalgQr")

    def test_pytorchs_own_samples_agree_with_the_cpu(self) -> None:
        self.assert_passed(python("opinfo.py"))

    def test_our_wrappers_make_torch_npus_calls(self) -> None:
        for soc in ("Ascend910B3", "Ascend310P3"):
            with self.subTest(soc), tempfile.NamedTemporaryFile() as trace:
                options = ("--soc", soc, "--trace", trace.name)
                self.assert_passed(python("witness.py", options=options))

    def test_our_fused_methods_make_torch_npus_calls(self) -> None:
        with tempfile.NamedTemporaryFile() as trace:
            self.assert_passed(python("fused.py", options=("--trace", trace.name)))

    def test_attention_and_its_gradient_agree_with_the_cpu(self) -> None:
        self.assert_passed(python("structured.py"))

    def test_whole_models_agree_with_the_cpu(self) -> None:
        self.assert_passed_silently(python("models.py"))
