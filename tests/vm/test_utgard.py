"""The Mali-400's driver: the stand-in against its truth."""

import dataclasses
from collections import Counter

import guests
import rig
from guests import SOURCES, Run
from support import Case, report, total_by

BOOT = guests.declare(rig.Boot("6.12", ("utgard",), True, guests.TOOLS))
ENGINES = ("vertex", "fragment0", "fragment1", "fragment2", "fragment3")
# The cores that count it, and its event, from gator's table.
CORE_COUNTERS = {
    "VP_ACTIVE_CYCLES": ((0,), 0x01),
    "VP_VERTICES_PROCESSED": ((0,), 0x0A),
    "FP_ACTIVE_CYCLES": ((1, 2, 3, 4), 0x00),
    "FP_FRAGMENTS_RASTERIZED": ((1, 2, 3, 4), 0x1F),
    "FP2_ACTIVE_CYCLES": ((3,), 0x00),
}
CACHE_COUNTERS = {"L2_MASTER_WORDS_READ": 0x0A, "L2_MASTER_WORDS_WRITTEN": 0x0B}
SOFTWARE_COUNTERS = {"EGL_BLIT_TIME": 0, "GLES_UPLOAD_TEXTURE_TIME": 15, "GLES_LOOP_LINES_COUNT": 40}


@dataclasses.dataclass
class Part:
    """A job's time on one core."""

    pid: int
    flush: int
    core: int
    gpu_ns: int
    counts: dict

    @property
    def job(self):
        return self.pid, self.flush, self.core > 0


def run_of(name):
    return Run(BOOT, "utgard", name)


def parts_of(run):
    rows = [list(map(int, fields)) for fields in run.truth("part")]
    return [Part(*row[:4], {row[4]: row[5], row[6]: row[7]}) for row in rows]


def records_of(run, by="context"):
    return report(run.path("out" if run.name.endswith("text") else "gsnoop"), "--by", by)


def jobs_of(run):
    jobs = records_of(run, "job").jobs
    assert len(jobs) == 70, len(jobs)
    return {(job["pid"], job["seqno"], job["engine"] != "vertex"): job for job in jobs}


def cache_total(run, event):
    return sum(int(count) for counted, count in run.truth("cache") if int(counted) == event)


def for_each_source(name, sources=SOURCES):
    def decorate(check):
        def test(self):
            for source in sources:
                with self.subTest(source=source):
                    run = run_of(f"{name}-{source}")
                    self.assertEqual(run.returncode, 0, run.stderr)
                    check(self, run)

        return test

    return decorate


class Activity(Case):
    @for_each_source("mix", (*SOURCES, "text"))
    def test_each_job_has_the_time_of_its_parts(self, run):
        self.assert_within(
            {key: job["gpu_ns"] for key, job in jobs_of(run).items()},
            total_by(parts_of(run), lambda part: part.job, lambda part: part.gpu_ns),
            0.05,
        )

    @for_each_source("mix", (*SOURCES, "text"))
    def test_each_core_of_each_process(self, run):
        contexts = records_of(run).contexts
        self.assert_within(
            {
                (row["pid"], name): engine["gpu_ns"]
                for row in contexts
                for name, engine in row["engines"].items()
            },
            total_by(parts_of(run), lambda p: (p.pid, ENGINES[p.core]), lambda p: p.gpu_ns),
            0.05,
        )

    @for_each_source("mix")
    def test_who_and_what_it_is(self, run):
        records = records_of(run)
        (device,) = records.session["devices"]
        self.assertEqual((device["driver"], device["model"]), ("utgard", "Mali-450 MP4"))
        self.assertEqual(
            {row["comm"]: (row["jobs"], row["frequency_hz"]["max"]) for row in records.contexts},
            {
                comm: (jobs, 500_000_000)
                for comm, jobs in {"game": 20, "launcher": 30, "quiet": 10, "profiler": 10}.items()
            },
        )

    @for_each_source("mix")
    def test_the_accounts(self, run):
        accounts = {entry["value"]["pid"]: entry["value"] for entry in run.map("contexts")}
        parts = parts_of(run)
        self.assertEqual(
            {pid: account["retired"] for pid, account in accounts.items()},
            Counter(job[0] for job in {part.job for part in parts}),
        )
        self.assert_within(
            {pid: account["busy_ns"] for pid, account in accounts.items()},
            total_by(parts, lambda part: part.pid, lambda part: part.gpu_ns),
            0.05,
        )


class Counters(Case):
    @for_each_source("mix")
    def test_cores_count_each_job_exactly(self, run):
        parts = parts_of(run)
        for key, job in jobs_of(run).items():
            for name, (cores, event) in CORE_COUNTERS.items():
                counts = [p.counts.get(event) for p in parts if p.job == key and p.core in cores]
                share = job["counters"][name]
                self.assertEqual(
                    (share["value"], share["method"]),
                    (None, None) if None in counts else (sum(counts), "exact"),
                    (key, name),
                )

    @for_each_source("mix")
    def test_a_process_that_chose_its_own_events_has_no_upper_bound(self, run):
        shares = {row["comm"]: row["counters"] for row in records_of(run).contexts}
        self.assertIsNone(shares["profiler"]["FP_ACTIVE_CYCLES"]["high"])
        self.assertEqual(shares["profiler"]["VP_ACTIVE_CYCLES"]["method"], "exact")

    @for_each_source("mix")
    def test_beside_them_the_caches_wrap_and_are_nobodys(self, run):
        records = records_of(run)
        for name, event in CACHE_COUNTERS.items():
            total = cache_total(run, event)
            self.assertGreater(total, 100_000)
            self.assertEqual(
                records.summary["devices"][0]["counters"][name],
                {"total": total, "unattributed": total},
            )
            self.assertEqual({row["counters"][name]["value"] for row in records.contexts}, {None})

    def test_alone_the_caches_are_shared_out(self):
        run = run_of("caches")
        total = run.records.summary["devices"][0]["counters"]["L2_MASTER_WORDS_READ"]["total"]
        self.assertEqual(total, cache_total(run, 0x0A))
        self.assert_counters_conserved(run.records.contexts, run.records.summary)
        self.assertTrue(
            any(row["counters"]["L2_MASTER_WORDS_READ"]["value"] for row in run.records.contexts)
        )

    @for_each_source("software")
    def test_software_counters(self, run):
        truth = total_by(run.truth("software"), lambda r: (int(r[0]), int(r[1])), lambda r: int(r[2]))
        self.assertEqual(len(truth), 2 * 41)
        self.assertEqual(len(run.records.contexts), 4)
        for name, index in SOFTWARE_COUNTERS.items():
            for row in run.records.contexts:
                self.assertEqual(row["counters"][name]["value"], truth.get((row["pid"], index)))
            self.assertEqual(
                sum(sample["counters"][name] for sample in run.records.samples),
                sum(count for key, count in truth.items() if key[1] == index),
            )

    def test_software_counters_that_nobody_reports_have_no_total(self):
        summary = run_of("unreported").records.summary
        self.assertIsNone(summary["devices"][0]["counters"]["EGL_BLIT_TIME"]["total"])
        self.assertEqual(summary["flaws"], ["unread-counters"])


class Settings(Case):
    def test_they_are_put_back(self):
        untouched = ["-1"] * 8 + ["0"]
        for name in ("before", "after"):
            self.assertEqual(run_of(name).text("settings").split(), untouched)
        self.assertEqual(run_of("borrowed").returncode, 0)
        untouched[2] = "9"
        self.assertEqual(run_of("borrowed").text("settings").split(), untouched)

    def test_refusals_name_their_cure(self):
        self.assert_refused(run_of("no-debugfs"), 1, "mount -t debugfs")
        self.assert_refused(run_of("locked"), 1, "--unlock", "sw_counters_enable")
        self.assert_refused(run_of("taken"), 1, "pp/counter_src0 is in use", "--unlock")
        self.assert_refused(run_of("third"), 2, "VP_BUS_WORDS_READ is a third")

    def test_the_list(self):
        for phrase in ("FP_TEXTURE_CACHE_HITS", "GLES_DRAW_ARRAYS_CALLS", "Not supported: gator's filmstrip"):
            self.assertIn(phrase, run_of("list").stdout)
