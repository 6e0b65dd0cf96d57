"""Real panfrost in crowds, with pids that mislead, and when things go away in mid-run."""

import re
from collections import Counter

import guests
import rig
from guests import Run, owner_of
from support import Case, gpusnoop, report, total_by

BOOT = guests.declare(
    rig.Boot("6.12", ("crowds", "identities", "upheavals"), programs=("unshare", "nsenter"), suspends=True)
)
SOURCES = (*guests.SOURCES, "ftrace")
SECOND = 10**9


class Stress(Case):
    def whole_run(self, scenario, name, *options):
        run = Run(BOOT, scenario, name)
        self.assertEqual(run.returncode, 0, run.stderr)
        if run.path("gsnoop").exists():
            run.records = report(run.path("gsnoop"), *options)
        summary = run.records.summary
        self.assertEqual((summary["lost_events"], summary["incomplete_jobs"]), (0, 0))
        return run

    def assert_times_are_true(self, rows, true_jobs):
        self.assertAlmostEqual(
            sum(row["gpu_ns"] for row in rows) / sum(job.gpu_ns for job in true_jobs), 1, delta=0.1
        )


class Crowds(Stress):
    def test_each_of_10000_processes_has_a_row_though_pids_come_round(self):
        run = self.whole_run("crowds", "churn-bpf")
        rows = sorted(run.records.contexts, key=lambda row: row["context"])
        self.assertLess(len({job.pid for job in run.true_jobs}), 4000)
        self.assertEqual(len({row["process"] for row in rows}), 10000)
        self.assertEqual(
            [(row["pid"], row["name"], row["jobs"]) for row in rows],
            [(job.pid, f"p{number}", 1) for number, job in enumerate(run.true_jobs)],
        )
        self.assert_times_are_true(rows, run.true_jobs)

    def test_trace_names_each_rightly_or_not_at_all(self):
        run = self.whole_run("crowds", "churn-tracefs", "--by", "job")
        jobs = run.records.jobs
        self.assertEqual(len({job["process"] for job in jobs}), 10000)
        self.assertEqual(
            [(job["pid"], job["comm"]) for job in jobs],
            [(job.pid, f"p{number}") for number, job in enumerate(run.true_jobs)],
        )
        self.assertEqual([job for job in jobs if job["name"] not in (None, job["comm"])], [])
        self.assertTrue(any(job["name"] for job in jobs))

    def test_1000_live_contexts(self):
        for source in ("bpf", "ftrace"):
            with self.subTest(source=source):
                run = self.whole_run("crowds", f"crowd-{source}")
                rows = run.records.contexts
                self.assertEqual(len(rows), 1000)
                self.assertEqual(
                    total_by(rows, owner_of, lambda row: row["jobs"]),
                    Counter(job.owner for job in run.true_jobs),
                )
                self.assert_times_are_true(rows, run.true_jobs)
                self.assertTrue(any(len(row["blocked_by"]) == 65 for row in rows))

    def test_counters_add_up_among_1000_contexts(self):
        run = self.whole_run("crowds", "crowd-bpf")
        rows = run.records.contexts
        self.assert_counters_conserved(rows, run.records.summary)
        truth = total_by(run.true_jobs, lambda job: job.pid, lambda job: job.count("FRAG_ACTIVE"))
        for row in rows:
            count = row["counters"]["FRAG_ACTIVE"]
            self.assertTrue(count["low"] <= truth[row["pid"]] <= count["high"], row)


class Identities(Stress):
    def number(self, name, suffix="pid"):
        return int(Run(BOOT, "identities", name).text(suffix))

    def each_reader_outside(self):
        """All four ran at once."""
        for source in (*SOURCES, "second-ftrace"):
            yield source, self.whole_run("identities", f"outside-{source}").records.jobs

    def test_a_late_look_at_a_reused_pid_gives_no_other_holders_name(self):
        pid = self.number("impostor")
        for source, jobs in self.each_reader_outside():
            with self.subTest(source=source):
                first, second = jobs[:4], jobs[4:7]
                self.assertEqual({job["pid"] for job in first + second}, {pid})
                self.assertEqual({job["name"] for job in first}, {"game"})
                self.assertNotEqual(first[0]["process"], second[0]["process"])
                for job in second:
                    self.assertEqual(job["name"], "inference" if source == "bpf" else None)
                    self.assertIn(job["comm"], ("inference", None))

    def test_work_in_containers_has_the_hosts_pids_and_its_own_names(self):
        truth = Run(BOOT, "identities", "work").true_jobs
        self.assertEqual({job.pid for job in truth[7:]}, {1})
        for source, jobs in self.each_reader_outside():
            with self.subTest(source=source):
                self.assertEqual(
                    Counter((job["pid"], job["name"]) for job in jobs[7:]),
                    {(self.number(name), name): 5 for name in ("compositor", "inference")},
                )

    def test_inside_a_namespace_proc_is_not_believed(self):
        game = self.number("game")
        for source in SOURCES:
            with self.subTest(source=source):
                run = Run(BOOT, "identities", f"inside-{source}")
                self.assertEqual((run.returncode, int(run.text("impostor"))), (0, game))
                self.assertIn("pids are the host's", run.stderr)
                self.assertEqual(len(run.records.jobs_of("inference")), 3)
                self.assertEqual(
                    {(job["comm"], job["name"]) for job in run.records.jobs if job["tid"] == game},
                    {{"bpf": ("game", "game"), "bpf-tracefs": ("game", None)}.get(source, (None, None))},
                )

    def test_the_hosts_proc_serves_inside_too(self):
        run = Run(BOOT, "identities", "inside-with-hosts-proc")
        self.assertEqual((run.returncode, run.stderr), (0, ""))
        self.assertEqual({job["name"] for job in run.records.jobs_of("game")}, {"game"})

    def test_inside_a_pid_cannot_choose_rows(self):
        for name in ("inside-stat-p", "inside-top-p"):
            self.assert_refused(Run(BOOT, "identities", name), 2, "pid namespace", "use --name")

    def test_a_shifted_clock_is_refused(self):
        for name in ("clock-ahead", "clock-behind"):
            self.assert_refused(Run(BOOT, "identities", name), 1, "time namespace", "nsenter")
        doctor = Run(BOOT, "identities", "clock-doctor")
        self.assertEqual(doctor.returncode, 1)
        self.assertRegex(doctor.stdout, r"fail +source .*time namespace")

    def test_a_time_namespace_with_the_hosts_clock_serves(self):
        for name in ("clock-same", "clock-cured"):
            run = self.whole_run("identities", name)
            (row,) = (row for row in run.records.contexts if row["name"] == "inference")
            self.assert_times_are_true([row], [job for job in run.true_jobs if job.pid == row["pid"]])

    def test_a_shifted_clock_gives_no_idle_time(self):
        run = Run(BOOT, "identities", "clock-pinned")
        self.assertRegex(run.stdout, r"(?m)^\d+ +game .* -$")


def protobuf_fields(data, wanted):
    def varint():
        nonlocal data
        length = next(i for i, byte in enumerate(data) if byte < 0x80) + 1
        digits, data = data[:length], data[length:]
        return sum((byte & 0x7F) << 7 * i for i, byte in enumerate(digits))

    while data:
        field, kind = divmod(varint(), 8)
        value = {1: 8, 5: 4}.get(kind) or varint()
        if kind:
            value, data = data[:value], data[value:]
        if field == wanted:
            yield value


def time_asleep(capture):
    """BOOTTIME less MONOTONIC, by the latter, as Perfetto is told."""
    exported = memoryview(gpusnoop("export", capture, "-o", "-").stdout)
    for packet in protobuf_fields(exported, 1):
        for snapshot in protobuf_fields(packet, 6):
            clocks = {
                next(protobuf_fields(clock, 1)): next(protobuf_fields(clock, 2))
                for clock in protobuf_fields(snapshot, 1)
            }
            yield clocks[3], clocks[6] - clocks[3]


class Upheavals(Stress):
    def test_a_closed_pipe_ends_the_run_soon_and_leaves_nothing_behind(self):
        for name, status in (("trace", 0), ("idle", 0), ("stat", 0), ("record", 1), ("flight", 1)):
            with self.subTest(name=name):
                run = Run(BOOT, "upheavals", f"pipe-{name}")
                said = re.sub(r".*switched on.*\n", "", run.stderr)
                self.assertEqual(run.returncode, status)
                self.assertRegex(said, r"\A.*the capture.*\n\Z" if status else r"\A\Z")
                self.assertLess(float(run.text("ended")) - float(run.text("closed")), 3)
                self.assertEqual(run.text("left"), "N\n")

    def test_the_driver_cannot_be_unloaded_under_the_counters(self):
        run = self.whole_run("upheavals", "held")
        self.assertIn("can't unload", run.stderr)
        self.assert_counters_conserved(run.records.contexts, run.records.summary)

    def test_tracing_goes_on_through_a_suspend_an_unbinding_and_a_reload(self):
        for source in SOURCES:
            with self.subTest(source=source):
                run = self.whole_run("upheavals", f"upheaval-{source}")
                jobs = run.records.jobs
                self.assertEqual(len(jobs), 72)
                for job, truth in guests.pair_with_truth(jobs, run.true_jobs):
                    self.assertEqual(owner_of(job), truth.owner)
                    self.assertAlmostEqual(job["end_ns"], truth.end_ns, delta=SECOND // 100)
                self.assert_times_are_true(jobs, run.true_jobs)
                self.assertEqual(jobs[0]["context"], jobs[1]["context"])
                self.assertLess(jobs[1]["gap_ns"], 1.5 * SECOND)

    def test_an_export_has_the_jump_of_the_clock_where_it_was(self):
        run = Run(BOOT, "upheavals", "upheaval")
        before_s, after_s = map(float, Run(BOOT, "upheavals", "work").stdout.split())
        woke_ns, asleep_ns = next(pair for pair in time_asleep(run.path("gsnoop")) if pair[1] > SECOND / 2)
        self.assertAlmostEqual(asleep_ns / SECOND, after_s - before_s, delta=0.5)
        self.assertAlmostEqual(woke_ns / SECOND, before_s, delta=0.5)

    def test_a_flight_recording_from_after_the_suspend_has_the_later_clocks(self):
        last = self.scratch() / "last.gsnoop"
        whole = Run(BOOT, "upheavals", "upheaval").path("gsnoop")
        gpusnoop("record", "--from", whole, "--last", "1s", "-o", last)
        self.assertTrue(report(last).contexts)
        self.assertGreater(min(asleep_ns for _, asleep_ns in time_asleep(last)), SECOND / 2)
