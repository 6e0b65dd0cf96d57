"""kgsl's counter ioctls and debugfs profiler, on the stand-in."""

import csv
import json

from adreno import WEIGHTS, pair, true_batches
from guests import ADRENO, Run
from support import Case, REFERENCE_DATA, gpusnoop, needs_reference_data, report, total_by

SP_BUSY = "PERF_SP_BUSY_CYCLES"
GENERATIONS = {
    "0x03000620": "a3xx",
    "0x04030002": "a4xx",
    "0x05040001": "a5xx",
    "0x07000200": "a6xx",
    "0x07030001": "a7xx",
    "Adreno840v2": "a8xx",
}


def run(name):
    return Run(ADRENO, "adreno_counters", name)


def listed(name, kind):
    return [
        record
        for record in map(json.loads, run(name).stdout.splitlines())
        if record["type"] == kind
    ]


def pipe_lines(text):
    """pid, tid, context, API and timestamp, then each counter's end less its start."""
    lines = [line.split() for line in text.splitlines()]
    return [
        (
            words[:5],
            {words[i]: int(words[i + 2]) - int(words[i + 1]) for i in range(5, len(words), 3)},
        )
        for words in lines
    ]


class Sampled(Case):
    def test_the_gate_is_opened_only_with_unlock_and_is_shut_again(self):
        self.assert_refused(
            run("locked"), 1, "kgsl-3d0/perfcounter", "--unlock", "restarts the GPU"
        )
        self.assertEqual(
            [run(name).truth("gate") for name in ("locked", "untouched", "torn")],
            [[["0", "0"]], [["0", "0"]], [["0", "2"]]],
        )
        self.assertIn("restarts", run("torn").stderr)

    def test_no_free_slot(self):
        self.assert_refused(run("no-slot"), 1, "no free slot", "group tse")
        self.assert_refused(run("no-group"), 1, "lacks the group")
        self.assert_refused(run("all"), 2, "-e default")
        self.assertEqual(run("no-slot").truth("gate"), [["0", "0"]])

    def test_list_shows_slots_in_use(self):
        groups = {
            group["name"]: (group["slots"], group["used_slots"])
            for group in listed("list", "group")
        }
        self.assertEqual(
            [groups[name] for name in ("sp", "tse", "vbif")], [(24, 7), (4, 0), (4, 1)]
        )
        self.assertRegex(run("list-after").stdout, r"\nsp +24 +0\n")
        self.assertLessEqual(max(map(len, run("list-after").stdout.splitlines())), 100)

    def test_a_capture_keeps_its_metrics_and_gives_others_that_it_can(self):
        capture = run("metrics").path("gsnoop")
        (context,) = report(capture).contexts
        shares = [value for name, value in context["metrics"].items() if name.endswith("_share")]
        self.assertEqual(len(shares), 3)
        self.assertAlmostEqual(sum(shares), 100, places=2)
        (context,) = report(capture, "-e", "vertex_read_bytes").contexts
        (beats,) = context["counters"].values()
        self.assertGreater(beats["value"], 0)
        self.assertEqual(context["metrics"], {"vertex_read_bytes": 32 * beats["value"]})
        self.assert_refused(
            gpusnoop("report", capture, "-e", "shader_read_bytes"), 2, "was not recorded"
        )

    def test_torn_reads_change_nothing(self):
        records = run("torn").records
        work = sum(batch.units for batch in true_batches(run("torn")))
        totals = [
            counter["total"] for counter in records.summary["devices"][0]["counters"].values()
        ]
        self.assertEqual(
            (totals, records.summary["warnings"]),
            ([work * weight for weight in WEIGHTS.values()], []),
        )

    def test_a_reset_is_no_wrap_and_unbounds_only_what_ran_then(self):
        truth = total_by(
            true_batches(run("slumber")), lambda batch: batch.pid, lambda batch: batch.units
        )
        for context in run("slumber").records.contexts:
            share, work = context["counters"][SP_BUSY], truth.pop(context["pid"])
            if context["comm"] == "a-inference":
                self.assertIsNone(share["high"])
                self.assertTrue(work * 0.8 < share["value"] <= work)
            else:
                self.assertEqual(
                    share, {"value": work, "margin": 0, "low": work, "high": work, "method": "exact"}
                )
        self.assertEqual(truth, {})

    def test_an_a7xx_is_kept_from_losing_its_counts_in_a_slumber(self):
        for name in ("long-interval", "long-idle"):
            with self.subTest(name):
                (context,) = run(name).records.contexts
                (share,) = context["counters"].values()
                work = sum(batch.units for batch in true_batches(run(name)))
                self.assertEqual((share["value"], share["high"]), (work, work))

    def test_counts_are_marked_where_it_could_not_be_kept_awake(self):
        (context,) = run("stopped").records.contexts
        (share,) = context["counters"].values()
        self.assertLess(share["value"], sum(batch.units for batch in true_batches(run("stopped"))))
        self.assertIsNone(share["high"])

    def test_geometry_takes_in_the_binning_pipe_where_there_is_one(self):
        # The stand-in counts 5 for the fragment stage, of which 4 are compute, and 2 for the vertex stage.
        for name, binning in (("binning", 1), ("no-binning", 0)):
            (context,) = run(name).records.contexts
            for stage, count in (("fragment", 1), ("geometry", 2 + binning), ("compute", 4)):
                with self.subTest(name, stage=stage):
                    self.assertAlmostEqual(
                        context["metrics"][f"{stage}_share"], 100 * count / (7 + binning), places=2
                    )

    def test_an_unknown_gpu_takes_only_numbers(self):
        self.assertEqual(listed("0x45000000", "counter"), [])
        self.assert_refused(run("unknown-default"), 1, "GROUP:COUNTABLE")
        (context,) = run("unknown-raw").records.contexts
        self.assertEqual(
            context["counters"]["sp:1"]["value"],
            2 * sum(b.units for b in true_batches(run("unknown-raw"))),
        )

    def test_each_generation_has_a_default_set(self):
        for gpu in GENERATIONS:
            self.assertGreaterEqual(
                len([counter for counter in listed(gpu, "counter") if counter["meaning"]]), 3, gpu
            )

    @needs_reference_data
    def test_each_generation_has_freedrenos_names(self):
        rows = list(
            csv.DictReader(
                (REFERENCE_DATA / "counters/adreno-countables.tsv").read_text().splitlines(),
                delimiter="\t",
            )
        )
        for gpu, generation in GENERATIONS.items():
            # rb_samples is not a group of kgsl's.
            expected = [
                (
                    row["name"],
                    f"{row['group'].replace('gras_', '').replace('gbif', 'vbif')[:8]}:{row['countable']}",
                )
                for row in rows
                if row["generation"] == generation and row["group"] != "rb_samples"
            ]
            expected += [
                (name.replace("_SP_", "_BV_SP_"), f"bv_{address}")
                for name, address in expected
                if name.endswith("XX_PERF_SP_ANY_EU_WORKING_VS_STAGE")
            ]
            self.assertCountEqual(
                [(counter["name"], counter["driver_name"]) for counter in listed(gpu, "counter")],
                expected,
            )

    def test_pipe_lines_from_samples_come_with_a_warning(self):
        estimates = run("estimates")
        lines, batches = pipe_lines(estimates.stdout), true_batches(estimates)
        self.assertIn("made from estimates", estimates.stderr)
        self.assertCountEqual(
            [(int(head[0]), int(head[2]), int(head[4])) for head, _ in lines],
            [(b.pid, b.context, b.timestamp) for b in batches],
        )

    def test_pipe_lines_hold_all_but_what_the_fit_puts_between_jobs(self):
        capture = run("recorded").path("gsnoop")
        lines = pipe_lines(gpusnoop("report", capture, "--format", "adreno-pipe").stdout.decode())
        truth = WEIGHTS["uche:8"] * sum(batch.units for batch in true_batches(run("recorded")))
        (total,) = report(capture, "-e", "uche:8").summary["devices"][0]["counters"].values()
        self.assertEqual(sum(counts["uche:8"] for _, counts in lines) + total["unattributed"], truth)
        self.assertLess(total["unattributed"], truth / 100)


class Profiler(Case):
    def measured(self, name):
        """Checks every job that has counters, and gives the true batches of those that have none."""
        missed = []
        for job, batch in pair(run(name).records.jobs, true_batches(run(name))):
            shares = list(job["counters"].values())
            if shares[0]["value"] is None:
                missed.append(batch)
                continue
            counts = [batch.units * weight for weight in WEIGHTS.values()]
            self.assertEqual(
                shares,
                [{"value": n, "margin": 0, "low": n, "high": n, "method": "exact"} for n in counts],
            )
        self.assertEqual(report(run(name).path("gsnoop"), "--by", "job").all, run(name).records.all)
        return missed

    def test_jobs_get_their_exact_counts_although_every_seventh_is_skipped(self):
        missed = self.measured("profiled-bpf")
        # The driver holds back the newest line.
        self.assertIn(
            len([batch for batch in missed if not batch.preempted]), range(10, 151 // 7 + 3)
        )

    def test_so_they_do_on_a_gpu_with_no_clock_wherever_the_order_is_certain(self):
        self.assertIn(len(self.measured("ordered-bpf")), range(151 // 7, 151 * 3 // 4))

    def test_its_settings_are_put_back(self):
        self.assert_refused(run("profiled-no-slot"), 1, "no free slot")
        self.assertEqual((run("").folder / "settings").read_text(), "1\ngbif:1 cp:2 ")

    def test_exact_pipe_lines_need_no_warning(self):
        truth = {batch.timestamp: batch for batch in true_batches(run("exact"))}
        lines = pipe_lines(run("exact").stdout)
        self.assertNotIn("estimates", run("exact").stderr)
        self.assertGreater(len(lines), 14)
        for (pid, tid, _, api, timestamp), counts in lines:
            batch = truth[int(timestamp)]
            self.assertEqual(
                (int(pid), tid != pid, api, counts), (batch.pid, True, "VK", {"sp:0": batch.units})
            )

    def test_sampling_takes_over_when_asked_or_when_the_profiler_would_be_silent(self):
        for name in ("sampled", "silent"):
            (context,) = run(name).records.contexts
            self.assertEqual(
                context["counters"][SP_BUSY]["value"],
                sum(batch.units for batch in true_batches(run(name))),
            )

    def test_report_reads_the_saved_pipe(self):
        batches = true_batches(run("saved"))[:-1]
        jobs = report(run("saved").path("txt"), "--by", "job").jobs
        self.assertEqual(
            [(job["pid"], job["counters"]["cp:2"]["value"]) for job in jobs],
            [(b.pid, 3 * b.units) for b in batches],
        )
