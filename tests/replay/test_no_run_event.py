"""Kernels before 5.7, whose scheduler has no run event."""

from pathlib import Path

from support import Case, report
from traces import Trace, microseconds

RECORDED = (Path(__file__).parent / "fixtures/linux-6.12.txt").read_bytes()
A, B = (11, 1), (13, 1)


class OldTrace(Trace):
    def __init__(self):
        super().__init__(old_names=True)

    def schedule(self, time_us, job, **task):
        self.fence(time_us, "signaled", "drm_sched", "pan_js", (job[0] - 1, job[1]), **task)

    def run(self, time_us, job, reaches_hardware=True):
        first = len(self.lines)
        super().run(time_us, job, reaches_hardware=reaches_hardware)
        del self.lines[first]
        self.schedule(time_us + 5, job)


class NoRunEvent(Case):
    def jobs(self, trace):
        records = report(bytes(trace), "--by", "job")
        self.assertEqual((records.summary["lost_events"], records.stderr), (0, ""))
        return [
            (job["status"], microseconds(job["dispatch_ns"]), job["gpu_ns"])
            for job in sorted(records.jobs, key=lambda job: job["job"])
        ]

    def test_recorded_jobs_are_as_with_it(self):
        stripped = b"".join(line for line in RECORDED.splitlines(True) if b"drm_run_job" not in line)
        whole, derived = (report(text, "--by", "job") for text in (RECORDED, stripped))
        self.assertEqual(derived.stderr, whole.stderr)
        self.assertGreater(len(whole.jobs), 20)
        for job, other in zip(derived.jobs, whole.jobs, strict=True):
            for field in ("pid", "engine", "seqno", "status", "end_ns"):
                self.assertEqual(job[field], other[field], field)
            for field in ("dispatch_ns", "gpu_ns"):
                self.assertAlmostEqual(job[field], other[field], delta=50_000, msg=field)

    def test_a_killed_job_takes_no_other_jobs_hardware_fence(self):
        trace = OldTrace()
        trace.queue(0, A)
        trace.queue(10, B, task=("other", 12, 12))
        trace.run(100, A)
        trace.schedule(200, B, task=("other", 12, 12))
        trace.fence(210, "signaled", "drm_sched", "pan_js", B, task=("other", 12, 12))
        trace.done(1100, A)
        self.assertEqual(self.jobs(trace), [("ended", 100, 1_000_000), ("cancelled", None, 0)])

    def test_a_job_that_the_driver_refuses_is_cancelled(self):
        trace = OldTrace()
        trace.whole_job(0, A)
        trace.queue(1000, (11, 2))
        trace.run(1010, (11, 2), reaches_hardware=False)
        trace.done(1020, (11, 2), signaled=False)
        self.assertEqual(self.jobs(trace), [("ended", 10, 100_000), ("cancelled", 1020, 0)])

    def test_it_is_named_where_the_fences_are_missing_too(self):
        lines = RECORDED.splitlines(True)
        text = b"".join(line for line in lines if b"drm_run_job" not in line and b"_signaled" not in line)
        self.assertIn("drm_run_job", report(text).stderr)
