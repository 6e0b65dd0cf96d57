"""Linux 5.10, which has no BTF for modules: real panfrost on x86-64, and two stand-ins on arm64."""

import adreno
import kbase
from guests import PANFROST_5_10, RACING_5_10, SOURCES, VENDORS_5_10, Run
from support import Case, report, total_by
from test_contention import Invariants

BY_DEFAULT = "bpf-tracefs"
INVARIANTS = {
    "stat": ("jobs_and_owners", "counters_add_up", "context_bounds", "maps"),
    "jobs": ("job_bounds", "replay"),
}


class Panfrost(Case):
    def check_invariants(self, boot):
        for name, checks in INVARIANTS.items():
            for kernel_btf in SOURCES:
                run = Run(boot, "contend", f"{name}-{kernel_btf}")
                for check in checks:
                    with self.subTest(run=run.name, check=check):
                        getattr(Invariants, f"check_{check}")(self, run, BY_DEFAULT)
                with self.subTest(run=run.name, check="no loss"):
                    summary = run.records.summary
                    self.assertEqual((summary["lost_events"], summary["incomplete_jobs"]), (0, 0))

    def test_every_job_is_seen_with_exact_time(self):
        self.check_invariants(PANFROST_5_10)

    def test_every_job_is_seen_on_two_cpus(self):
        self.check_invariants(RACING_5_10)

    def test_gpu_time_is_within_3_percent(self):
        for kernel_btf in SOURCES:
            run = Run(PANFROST_5_10, "contend", f"stat-{kernel_btf}")
            self.assert_within(
                total_by(run.records.contexts, lambda c: c["pid"], lambda c: c["gpu_ns"]),
                total_by(run.true_jobs, lambda job: job.pid, lambda job: job.gpu_ns),
                0.03,
            )


def with_and_without_btf(name):
    """Turns check(self, run, records) into a test of both of that stand-in's captures."""

    def decorate(check):
        def test(self):
            for kernel_btf in SOURCES:
                with self.subTest(kernel_btf=kernel_btf):
                    run = Run(VENDORS_5_10, "vendors_5_10", f"{name}-{kernel_btf}")
                    self.assertEqual(run.returncode, 0, run.stderr)
                    records = report(run.path("gsnoop"), "--by", "job")
                    self.assertIn(records.session["source"], SOURCES)
                    self.assertEqual(records.summary["lost_events"], 0)
                    check(self, run, records)

        return test

    return decorate


class Vendors(Case):
    @with_and_without_btf("adreno")
    def test_kgsl(self, run, records):
        batches = adreno.true_batches(run)
        self.assertEqual(len(adreno.pair(records.jobs, batches)), 151)
        self.assert_within(
            kbase.gpu_ns_by("pid", records.jobs),
            total_by(batches, lambda batch: batch.pid, lambda batch: batch.gpu_ns),
            0.01,
        )
        self.assert_counters_conserved(records.jobs, records.summary)

    @with_and_without_btf("jm")
    def test_kbase_with_a_job_manager(self, run, records):
        self.assertEqual(
            total_by(records.jobs, lambda job: (job["comm"], job["status"]), lambda job: 1),
            {("game", "ok"): 30, ("inference", "ok"): 40},
        )
        self.assert_within(kbase.gpu_ns_by("pid", records.jobs), kbase.true_gpu_ns(run), 0.03)
        self.assert_counters_conserved(records.jobs, records.summary)

    @with_and_without_btf("csf")
    def test_kbase_with_csf(self, run, records):
        self.assert_within(kbase.gpu_ns_by("pid", records.intervals), kbase.true_busy_ns(run), 0.01)
        self.assertEqual(
            {(interval["comm"], interval["uid"]) for interval in records.intervals},
            {("game", 1000), ("inference", 1001)},
        )
