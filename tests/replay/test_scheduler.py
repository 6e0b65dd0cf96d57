"""The scheduler's decoder, on sequences that the rig cannot be made to produce at will."""

from support import Case, report
from traces import Trace, microseconds


def jobs_in(trace):
    return sorted(report(bytes(trace), "--by", "job").jobs, key=lambda job: job["job"])


def under_both_names(check):
    def test(self):
        for old_names in (True, False):
            with self.subTest(old_names=old_names):
                check(self, Trace(old_names))

    return test


class Scheduler(Case):
    @under_both_names
    def test_a_foreign_fence_makes_a_job_ready(self, trace):
        trace.queue(0, (11, 1))
        trace.depend(1, (11, 1), (900, 4))
        trace.fence(500, "signaled", "rockchip", "CRTC:37-crtc-0", (900, 4))
        trace.run(520, (11, 1))
        trace.done(600, (11, 1))
        self.assertEqual(microseconds(jobs_in(trace)[0]["ready_ns"]), 500)

    @under_both_names
    def test_on_one_engine_a_job_waits_only_for_the_others_dispatch(self, trace):
        trace.queue(0, (11, 1))
        trace.queue(10, (21, 1), task=("other", 20, 20))
        trace.depend(11, (21, 1), (11, 1))
        trace.run(300, (11, 1))
        trace.run(320, (21, 1), on_hardware=2)
        trace.done(900, (11, 1))
        trace.done(950, (21, 1))
        job = jobs_in(trace)[1]
        self.assertEqual(
            [microseconds(job[f]) for f in ("ready_ns", "dispatch_ns", "start_ns")], [300, 320, 900]
        )

    @under_both_names
    def test_without_dependency_events_readiness_is_unknown(self, trace):
        trace.whole_job(0, (11, 1))
        self.assertIsNone(jobs_in(trace)[0]["ready_ns"])

    @under_both_names
    def test_powering_up_is_not_gpu_time(self, trace):
        trace.queue(0, (11, 1))
        trace.run(10, (11, 1))
        trace.fence(800, "signaled", "drm_sched", "pan_js", (10, 1))
        trace.done(1000, (11, 1))
        (job,) = jobs_in(trace)
        self.assertEqual([microseconds(job["dispatch_ns"]), job["gpu_ns"]], [10, 200_000])

    def test_a_dependency_that_fits_a_job_on_each_slot_is_not_guessed(self):
        trace = Trace(old_names=True)
        trace.queue(0, (11, 1), slot=0)
        trace.queue(5, (13, 1), slot=1)
        trace.depend(10, (11, 1), (900, 4))
        trace.fence(500, "signaled", "rockchip", "crtc", (900, 4))
        for job in ((11, 1), (13, 1)):
            trace.run(520, job)
        for job in ((11, 1), (13, 1)):
            trace.done(600, job)
        self.assertEqual([job["ready_ns"] for job in jobs_in(trace)], [None, None])

    def test_reused_pointers_are_new_jobs_and_new_contexts(self):
        trace = Trace(old_names=True)
        trace.whole_job(0, (11, 1), pointers=(0xAA, 0xBB))
        trace.whole_job(200, (11, 2), pointers=(0xAA, 0xBB))
        trace.whole_job(400, (31, 1), pointers=(0xAA, 0xBB), slot=1)
        contexts = report(bytes(trace)).contexts
        self.assertEqual(
            [(c["driver_id"], c["engines"]) for c in contexts],
            [
                ("11", {"fragment": {"jobs": 2, "gpu_ns": 200_000}}),
                ("31", {"vertex-tiler": {"jobs": 1, "gpu_ns": 100_000}}),
            ],
        )

    @under_both_names
    def test_processes_that_share_a_file_each_own_their_jobs(self, trace):
        for seqno, task in enumerate(
            [("parent", 10, 10), ("child", 11, 11), ("parent", 10, 10)], 1
        ):
            trace.whole_job(seqno * 200, (11, seqno), task=task)
        self.assertEqual(
            [(c["pid"], c["jobs"], c["driver_id"]) for c in report(bytes(trace)).contexts],
            [(10, 2, "11"), (11, 1, "11")],
        )

    @under_both_names
    def test_a_job_that_never_reached_the_hardware_disturbs_no_other(self, trace):
        trace.queue(0, (11, 1))
        trace.run(10, (11, 1))
        trace.queue(20, (21, 1))
        trace.run(30, (21, 1), on_hardware=2, reaches_hardware=False)
        trace.done(31, (21, 1), signaled=False)
        trace.done(510, (11, 1))
        self.assertEqual(
            [(j["status"], j["gpu_ns"]) for j in jobs_in(trace)],
            [("ended", 500_000), ("cancelled", 0)],
        )

    @under_both_names
    def test_a_job_that_timed_out_is_a_fault(self, trace):
        trace.whole_job(0, (11, 1))
        trace.queue(200, (11, 2))
        trace.run(210, (11, 2))
        trace.done(520_000, (11, 2), signaled=False)
        self.assertEqual(jobs_in(trace)[1]["status"], "fault")

    @under_both_names
    def test_a_silently_skipped_event_is_noticed(self, trace):
        trace.whole_job(0, (11, 1))
        trace.whole_job(200, (11, 2))
        del trace.lines[-5:-3]  # its run, and the hardware fence made then
        trace.whole_job(400, (11, 3))
        records = report(bytes(trace), "--by", "job")
        self.assertEqual(
            [(j["status"], j["gpu_ns"]) for j in records.jobs],
            [("ended", 100_000), ("incomplete", None), ("ended", 100_000)],
        )
        self.assertEqual(records.summary["lost_events"], 1)

    @under_both_names
    def test_a_job_of_which_nothing_was_seen_is_counted_and_spoils_no_time(self, trace):
        trace.queue(0, (11, 1))
        trace.run(10, (11, 1))
        trace.done(500, (11, 1))
        trace.queue(520, (11, 3))
        trace.run(530, (11, 3), on_hardware=2)
        trace.done(2000, (11, 3))
        records = report(bytes(trace), "--by", "job")
        self.assertEqual([job["gpu_ns"] for job in records.jobs], [490_000, None])
        self.assertEqual(records.summary["lost_events"], 1)

    def test_an_end_under_a_finished_jobs_name_moves_no_start(self):
        trace = Trace()
        trace.whole_job(0, (11, 1))
        trace.whole_job(200, (11, 2))
        trace.queue(400, (11, 3))
        trace.run(410, (11, 3))
        trace.done(700, (11, 1), signaled=False)
        trace.done(900, (11, 3))
        records = report(bytes(trace), "--by", "job")
        self.assertEqual([job["gpu_ns"] for job in records.jobs], [100_000, 100_000, 490_000])
        self.assertEqual(records.summary["lost_events"], 1)

    def test_a_job_that_a_later_one_has_passed_is_given_up(self):
        trace = Trace()
        trace.whole_job(0, (21, 1))
        trace.queue(200, (11, 1))
        trace.run(210, (11, 1))
        trace.whole_job(1000, (21, 2))
        del trace.lines[-5:-3]  # its run
        trace.done(3000, (11, 1))
        self.assertEqual([job["gpu_ns"] for job in jobs_in(trace)[:3]], [100_000, None, None])

    def test_two_gpus_are_kept_apart(self):
        trace = Trace()
        trace.whole_job(0, (11, 1))
        trace.whole_job(200, (21, 1), length_us=300)
        text = b"".join(
            line.replace(b"ff9a0000", b"ffaa0000") if b"fence=21" in line else line
            for line in bytes(trace).splitlines(True)
        )
        self.assertEqual(
            [device["busy_ns"] for device in report(text).summary["devices"]], [100_000, 300_000]
        )
