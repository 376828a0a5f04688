"""A benchmark that goes wrong loses its own figures, and no others."""

import contextlib
import io
import sys
import tempfile
import unittest
from pathlib import Path

from building import Build
from cases import HERE, by_process
from measuring import Measurer
from processes import call
from results import DATA_DEPENDENT, GPUBOUNDS, PLAIN, PROOFS_OFF, PROVED, Record


def measure(*names: str, program: Path = HERE / "Inputs/benchmarks") -> Record:
    record = Record()
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stderr(io.StringIO()):
        builds = {}
        for each in (PLAIN, GPUBOUNDS, PROOFS_OFF):
            builds[each] = Build(each, [], [], [], Path(scratch, each.replace(" ", "-")))
            builds[each].folder.mkdir()
            builds[each].program(names[0]).symlink_to(program)
        Measurer(builds, record, is_small=False, options=[]).measure(names, 2, {})
    return record


class MeasuringTest(unittest.TestCase):
    def test_good_run(self) -> None:
        record = measure("works", "is-proved")
        self.assertEqual(record.failures, [])
        self.assertEqual(record.device, "Mock")
        figures = {PLAIN: [10, 10], GPUBOUNDS: [12, 12], PROOFS_OFF: [20, 20]}
        self.assertEqual(record.rows["works"].figures, figures)
        self.assertEqual(record.rows["works"].category, DATA_DEPENDENT)
        self.assertEqual(record.rows["is-proved"].category, PROVED)

    def test_one_failure_spares_the_rest(self) -> None:
        for name, configuration, message, kept in [
            ("crashes", GPUBOUNDS, "a kernel failed", {PLAIN, PROOFS_OFF}),
            ("reports", GPUBOUNDS, "out-of-bounds read", {PLAIN, PROOFS_OFF}),
            ("differs", GPUBOUNDS, "the output differs", {PLAIN, PROOFS_OFF}),
            ("escapes", GPUBOUNDS, "ran as unchecked", {PLAIN, PROOFS_OFF}),
            ("fails-at-exit", GPUBOUNDS, "status 9", {PLAIN, PROOFS_OFF}),
            ("keeps-proofs", PROOFS_OFF, "no launch ran with checks", {PLAIN, GPUBOUNDS}),
            ("is-broken", PLAIN, "a kernel failed", set()),
        ]:
            with self.subTest(name):
                record = measure("before", name, "works")
                self.assertEqual({failure.name for failure in record.failures}, {name})
                self.assertEqual(record.failures[-1].configuration, configuration)
                self.assertIn(message, record.failures[-1].message)
                self.assertEqual(set(record.row(name).figures), kept)
                for other in ("before", "works"):
                    self.assertEqual(record.rows[other].figures[GPUBOUNDS], [12, 12])

    def test_program_that_cannot_start(self) -> None:
        record = measure("first", "second", program=HERE / "Inputs/missing")
        failed = [(failure.name, failure.configuration) for failure in record.failures]
        self.assertEqual(failed, [("first", PLAIN), ("second", PLAIN)])

    def test_crowds_and_memory_get_their_own_processes(self) -> None:
        names = ["memory-per-allocation", "startup", "spmv", "crowded-a", "memory-fixed", "loop-a"]
        memory = ["memory-fixed", "memory-per-allocation"]
        self.assertEqual(
            by_process(names), [["loop-a", "spmv"], ["crowded-a"], memory, ["startup"]]
        )


class ProcessTest(unittest.TestCase):
    def test_timeout_keeps_the_output(self) -> None:
        done = call(["sh", "-c", "echo begun; sleep 600"], timeout=2)
        self.assertEqual((done.output, done.problem), ("begun\n", "no end in 2 s from sh"))

    def test_cpu_time_includes_children(self) -> None:
        spin = "import time\nwhile time.process_time() < 0.3: pass"
        done = call(["sh", "-c", '"$0" -c "$1"; true', sys.executable, spin], timeout=600)
        self.assertGreater(done.cpu_seconds, 0.25)
