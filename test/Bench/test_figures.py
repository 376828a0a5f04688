"""The summary and the chart, on figures whose answers are easy to work out."""

import math
import re
import unittest
from xml.etree import ElementTree

import chart
from results import GPUBOUNDS, PLAIN, PROOFS_OFF, SANITIZER, Record, Row
from targets import Target, summarise

SVG = "{http://www.w3.org/2000/svg}"
IRREGULAR = "irregular kernels, geometric mean, with no ratio counted below 1"
ROUNDS = "10,000 rounds of allocating and launching"


def example() -> Record:
    rows = [
        Row(name, {PLAIN: plain, GPUBOUNDS: checked}, {GPUBOUNDS: variants.split()})
        for name, plain, checked, variants in [
            # A kernel's figure is the median, and a launch's the least.
            ("axpy", [90.0, 100, 500], [100.5, 1, 900], "original"),
            ("stencil", [200.0], [200.0], "original"),
            ("bfs", [100.0], [144.0], "original residual"),
            ("spmv", [100.0], [81.0], "residual"),
            ("crowded-indexed", [4.0, 3, 5], [9.0, 3.25, 8], "residual"),
            ("crowded-loaded", [3.0], [6.0], "residual"),
            ("loop-graph", [50.0], [52.0], "residual"),
            ("startup", [300_000.0], [315_000.0], "residual"),
            ("memory-fixed", [500.0 * 2**20], [500.0 * 2**20], "residual"),
            ("memory-per-allocation", [1024.0], [2560.0], "residual"),
        ]
    ]
    record = Record("A <GPU> & more", {row.name: row for row in rows})
    record.compile_seconds = {row.name: {PLAIN: 2, GPUBOUNDS: 2} for row in rows}
    record.compile_seconds["spmv"][GPUBOUNDS] = 2 * 1024
    return record


def summary(record: Record) -> list[tuple[str, float | None, str, str]]:
    return [
        (each.measure, each.figure and round(each.figure, 9), each.verdict, each.detail)
        for each in summarise(record, list(example().rows))
    ]


class SummaryTest(unittest.TestCase):
    def test_every_target(self) -> None:
        expected = [
            ("fully proved kernels, each", 1.005, "met", "axpy, worst of 2"),
            ("data-dependent kernels, geometric mean", 1.08, "met", "of 2"),
            (IRREGULAR, None, "not measured", ""),
            ("any kernel", 1.44, "missed", "bfs, worst of 4"),
            ("a kernel that loads its pointers", None, "not measured", "pointer-batch"),
            ("a launch, fully proved", None, "not measured", "launch-proved"),
            ("a launch, with loaded indices", None, "not measured", "launch-indexed"),
            ("a launch, with loaded pointers", None, "not measured", "launch-loaded"),
            ("a launch, 100,000 allocations live", 0.25, "met", "crowded-indexed"),
            ("a launch, 100,000 allocations live", 3, "missed", "crowded-loaded"),
            (ROUNDS, None, "not measured", "against 1,000"),
            ("two calls of the region API", None, "not measured", "region-calls"),
            ("a graph replay", 1.04, "missed", "loop-graph"),
            ("start-up", 15, "met", "startup"),
            ("GPU memory, fixed", 0, "met", "memory-fixed"),
            ("GPU memory, for each allocation", 1.5, "missed", "memory-per-allocation"),
            ("compile time, geometric mean", 2, "missed", "of 10"),
            ("compile time, any file", 1024, "missed", "spmv, worst of 10"),
        ]
        self.assertEqual(summary(example()), expected)

    def test_rounds_are_set_against_fewer_rounds(self) -> None:
        record = example()
        for name, each in [("rounds-1000", 16.0), ("rounds-10000", 20.0)]:
            record.rows[name] = Row(name, {PLAIN: [5.0], GPUBOUNDS: [each]})
        self.assertIn((ROUNDS, 12.5, "missed", "against 1,000"), summary(record))

    def test_a_failure_cannot_meet_a_target(self) -> None:
        record = example()
        record.fail("spmv", GPUBOUNDS, "crashed")
        record.fail("startup", GPUBOUNDS, "crashed")
        verdicts = {measure: verdict for measure, _, verdict, _ in summary(record)}
        self.assertEqual(verdicts["fully proved kernels, each"], "incomplete")
        self.assertEqual(verdicts["data-dependent kernels, geometric mean"], "incomplete")
        self.assertEqual(verdicts["any kernel"], "missed")
        self.assertEqual(verdicts["start-up"], "not measured")

    def test_a_faster_irregular_kernel_counts_as_one(self) -> None:
        record = example()
        for name, time, variant in [("irregular-a", 50, "original"), ("irregular-b", 121, "full")]:
            record.rows[name] = Row(name, {PLAIN: [100], GPUBOUNDS: [time]}, {GPUBOUNDS: [variant]})

        def target() -> Target:
            return next(
                each for each in summarise(record, record.rows) if each.measure == IRREGULAR
            )

        self.assertAlmostEqual(target().figure or 0, 1.1)
        self.assertEqual((target().verdict, target().detail), ("missed", "of 2"))
        record.fail("irregular-b", GPUBOUNDS, "crashed")
        self.assertEqual((target().figure, target().verdict), (1, "incomplete"))

    def test_limits_of_single_benchmarks(self) -> None:
        for name, within, beyond in [
            ("pointer-batch", 10.99, 11.01),
            ("launch-proved", 10.29, 10.31),
            ("launch-indexed", 10.29, 10.31),
            ("launch-loaded", 10.59, 10.61),
        ]:
            for time, verdict in [(within, "met"), (beyond, "missed")]:
                record = Record(rows={name: Row(name, {PLAIN: [10], GPUBOUNDS: [time]})})
                verdicts = {detail: verdict for _, _, verdict, detail in summary(record)}
                self.assertEqual(verdicts[name], verdict, name)

    def test_empty_run(self) -> None:
        self.assertEqual({line[2] for line in summary(Record())}, {"not measured"})
        self.assertIsNone(chart.draw(Record()))


class ChartTest(unittest.TestCase):
    def setUp(self) -> None:
        record = example()
        record.rows["stencil"].figures |= {PROOFS_OFF: [2000], SANITIZER: [20000]}
        self.root = ElementTree.fromstring(chart.draw(record) or "")
        self.texts = list(self.root.iter(f"{SVG}text"))

    def line_of(self, label: str) -> list[str]:
        y = next(each.get("y") for each in self.texts if each.text == label)
        line = [each for each in self.texts if each.get("y") == y]
        line.sort(key=lambda each: float(each.attrib["x"]))
        return [(each.text or "").replace("\N{MULTIPLICATION SIGN}", "x") for each in line]

    def test_text_is_escaped(self) -> None:
        self.assertIn("A <GPU> & more", self.root.findtext(f"{SVG}title", ""))

    def test_figures(self) -> None:
        self.assertEqual(self.line_of("stencil"), ["stencil", "1.00x", "10x", "100x"])
        self.assertEqual(self.line_of("data-dependent"), ["data-dependent", "1.08x"])
        # The other kernel has no figure from the other tools, so they have no mean.
        self.assertEqual(self.line_of("fully proved"), ["fully proved", "1.00x"])

    def test_markers_lie_on_a_log_scale(self) -> None:
        # A tick comes before any figure that reads the same.
        texts = {each.text: each for each in reversed(self.texts)}
        ticks = [float(texts[f"{n}\N{MULTIPLICATION SIGN}"].attrib["x"]) for n in (1, 10, 100)]
        self.assertTrue(math.isclose(ticks[1] - ticks[0], ticks[2] - ticks[1], abs_tol=0.2))
        places = [
            [float(number) for number in re.findall(r"[\d.]+", each.attrib["transform"])]
            for each in self.root.iterfind(f"{SVG}path[@transform]")
        ]
        line = float(texts["stencil"].attrib["y"])
        self.assertEqual(sorted(x for x, y in places if abs(y - line) < 5), ticks)
