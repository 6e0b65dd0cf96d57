"""The scheduler's other drivers, as text: new event names, and what the stand-in cannot do."""

import re

from support import REFERENCE_DATA, Case, needs_reference_data, report
from traces import Trace, microseconds

APP = ("app", 11, 10)
TICKS_AT_START = 5_000_000_000


def ticks(time_us):
    return TICKS_AT_START + time_us * 96 // 5


class DriverTrace(Trace):
    """With the event names of Linux 6.17, and no fence events unless a test adds them."""

    def __init__(self, device="fb000000.gpu"):
        super().__init__()
        self.device = device

    def step(self, time_us, name, job, ring, **task):
        fields = f"dev={self.device}, fence={job[0]}:{job[1]}, ring={ring}, job count:0"
        self.event(time_us, name, f"{fields}, hw job count:1, client_id:3", **task)

    def dispatch(self, time_us, job, ring, queued_us=None):
        queued_us = time_us if queued_us is None else queued_us
        self.step(queued_us, "drm_sched_job_queue", job, ring, task=APP)
        self.step(time_us, "drm_sched_job_run", job, ring)

    def end(self, time_us, job, task=("<idle>", 0, 0)):
        self.event(time_us, "drm_sched_job_done", f"fence={job[0]}:{job[1]} signaled", task)

    def flush(self, time_us, seqno, ring=0):
        fields = f"id={seqno} pid=11 ring={ring}:{seqno} ticks={ticks(time_us)}"
        self.event(time_us, "msm_gpu_submit_flush", fields)

    def retire(self, time_us, seqno, start, end, ring=0):
        elapsed_ns = (end - start) * 10000 % 2**64 // 192
        self.event(
            time_us,
            "msm_gpu_submit_retired",
            f"id={seqno} pid=11 ring={ring}:{seqno} elapsed={elapsed_ns} ns mhz=800"
            f" start={start} end={end}",
        )

    def start_on_msm(self, time_us, seqno):
        self.dispatch(time_us, (11, seqno), "ring0")
        self.flush(time_us + 5, seqno)

    def records(self):
        return report(bytes(self), "--by", "job")

    def spans(self):
        """Each job's start, GPU time and timing, in the order of submission."""
        return [
            (microseconds(job["start_ns"]), job["gpu_ns"] and job["gpu_ns"] // 1000, job["timing"])
            for job in sorted(self.records().jobs, key=lambda job: job["job"])
        ]


class Rings(Case):
    def test_a_rings_name_tells_its_driver_and_engine(self):
        for ring, expected in {
            "panthor-queue-12-1-0": ("panthor", "gpu", "upper-bound"),
            "pp": ("lima", "pp", "inferred"),
            "ring2": ("msm", "3d", "upper-bound"),
            "gfx_high": ("amdgpu", "gfx", "upper-bound"),
            "vcn_unified_0": ("amdgpu", "video", "upper-bound"),
            "gsccs4": ("xe", "security", "upper-bound"),
            "v3d_csd": ("v3d", "csd", "inferred"),
            "38500000.npu": ("etnaviv", "core", "inferred"),
            "pvr-queue": ("drm_sched", "gpu", "upper-bound"),
        }.items():
            with self.subTest(ring):
                trace = DriverTrace()
                trace.dispatch(0, (11, 1), ring)
                trace.end(300, (11, 1))
                records = trace.records()
                ((job,), (device,)) = records.jobs, records.summary["devices"]
                driver = records.session["devices"][device["id"]]["driver"]
                self.assertEqual((driver, job["engine"], job["timing"]), expected)
                self.assertEqual(job["gpu_ns"], 300_000)

    def test_work_for_the_cpu_is_no_job_but_can_be_waited_for(self):
        for cpu_ring, ring in (
            ("panthor-vm-bind", "panthor-queue-3-1-0"),
            ("msm-vm-bind", "ring0"),
            ("v3d_cache_clean", "v3d_csd"),
        ):
            with self.subTest(cpu_ring):
                trace = DriverTrace()
                trace.dispatch(0, (21, 1), cpu_ring)
                trace.step(10, "drm_sched_job_queue", (11, 1), ring, task=APP)
                trace.depend(11, (11, 1), (21, 1))
                trace.end(200, (21, 1))
                trace.fence(200, "signaled", "drm_sched", cpu_ring, (21, 1))
                trace.step(220, "drm_sched_job_run", (11, 1), ring)
                trace.end(500, (11, 1))
                records = trace.records()
                self.assertEqual([microseconds(job["ready_ns"]) for job in records.jobs], [200])
                self.assertEqual(records.summary["warnings"], [])

    def test_one_firmware_queue_does_not_shorten_another(self):
        trace = DriverTrace()
        trace.dispatch(0, (11, 1), "panthor-queue")
        trace.dispatch(10, (21, 1), "panthor-queue")
        trace.dispatch(20, (11, 2), "panthor-queue")
        for time_us, job in ((400, (11, 1)), (500, (21, 1)), (900, (11, 2))):
            trace.end(time_us, job)
        self.assertEqual([span[:2] for span in trace.spans()], [(0, 400), (10, 490), (400, 500)])
        self.assertEqual(trace.records().summary["devices"][0]["busy_ns"], 900_000)

    def test_a_job_waits_for_the_end_of_one_in_another_firmware_queue(self):
        trace = DriverTrace()
        trace.dispatch(0, (11, 1), "panthor-queue")
        trace.step(10, "drm_sched_job_queue", (21, 1), "panthor-queue", task=APP)
        trace.depend(11, (21, 1), (11, 1))
        trace.end(400, (11, 1))
        trace.step(420, "drm_sched_job_run", (21, 1), "panthor-queue")
        trace.end(500, (21, 1))
        self.assertEqual(microseconds(trace.records().jobs[1]["ready_ns"]), 400)

    def test_a_job_that_passes_another_on_a_ring_does_not_shorten_it(self):
        trace = DriverTrace()
        trace.dispatch(0, (11, 1), "gfx_0.0.0")
        trace.dispatch(300, (21, 1), "gfx_0.0.0")
        trace.end(301, (21, 1))
        trace.end(400, (11, 1))
        self.assertEqual([span[:2] for span in trace.spans()], [(0, 400), (300, 1)])

    def test_an_entity_that_moves_queues_behind_its_new_ring(self):
        trace = DriverTrace()
        trace.dispatch(0, (11, 1), "sdma0")
        trace.end(100, (11, 1))
        trace.dispatch(110, (21, 1), "sdma1")
        trace.dispatch(120, (11, 2), "sdma1")
        trace.end(300, (21, 1))
        trace.end(350, (11, 2))
        self.assertEqual(trace.spans()[2][:2], (300, 50))

    def test_a_job_that_xe_runs_without_a_fence_has_no_time(self):
        trace = DriverTrace()
        trace.fence(0, "init", "drm_sched", "ccs5", (11, 1), task=APP)
        trace.dispatch(0, (11, 1), "ccs5")
        trace.end(5, (11, 1), task=("kworker/u8:1", 30, 30))
        self.assertEqual([(j["status"], j["gpu_ns"]) for j in trace.records().jobs], [("ended", None)])


class Msm(Case):
    @needs_reference_data
    def test_a_phones_trace_gives_the_durations_printed_in_it(self):
        path = REFERENCE_DATA / "captures/msm-phone.txt"
        printed = re.findall(r"ring=0:(\d+) elapsed=(\d+) ns", path.read_text())
        records = report(path, "--by", "job")
        *whole, cut_off = records.jobs
        self.assertEqual(
            [(job["seqno"], job["gpu_ns"]) for job in whole],
            [(int(seqno), int(ns)) for seqno, ns in printed],
        )
        self.assertEqual(len(whole), 17)
        self.assertEqual(cut_off["status"], "incomplete")
        self.assertEqual(
            {(job["pid"], job["tid"], job["timing"]) for job in whole}, {(20764, 20803, "hardware")}
        )
        self.assertEqual(
            records.summary["devices"][0]["busy_ns"],
            sum(int(ns) for _, ns in printed) + cut_off["gpu_ns"],
        )

    def test_the_gpus_times_hold_however_late_the_events_and_in_either_order(self):
        trace = DriverTrace()
        trace.start_on_msm(0, 1)
        trace.start_on_msm(100, 2)
        trace.end(3000, (11, 1))
        trace.retire(3005, 1, ticks(20), ticks(520))
        trace.retire(3010, 2, ticks(530), ticks(730))
        trace.end(3020, (11, 2))
        self.assertEqual(trace.spans(), [(20, 500, "hardware"), (530, 200, "hardware")])

    def test_its_own_events_alone_give_jobs_by_thread(self):
        trace = DriverTrace()
        trace.retire(0, 6, ticks(-500), ticks(-100))
        trace.flush(100, 7)
        trace.retire(900, 7, ticks(110), ticks(610))
        self.assertEqual(trace.spans(), [(None, None, None), (110, 500, "hardware")])
        (context,) = report(bytes(trace)).contexts
        self.assertEqual((context["scope"], context["tid"], context["pid"]), ("thread", 11, None))

    def test_a_clock_for_each_context_still_gives_durations(self):
        trace = DriverTrace()
        trace.start_on_msm(0, 1)
        trace.start_on_msm(100, 2)
        for time_us, seqno, start in ((600, 1, 960), (900, 2, 20_000)):
            trace.end(time_us, (11, seqno))
            trace.retire(time_us, seqno, start, start + 4800)
        self.assertEqual(trace.spans(), [(5, 250, "hardware"), (255, 250, "hardware")])

    def test_a_gpu_that_writes_no_times_gives_upper_bounds(self):
        trace = DriverTrace()
        trace.dispatch(0, (11, 1), "ring0")
        trace.end(400, (11, 1))
        trace.retire(405, 1, 0, 0)
        self.assertEqual(trace.spans(), [(0, 400, "upper-bound")])

    def test_a_hung_job_is_a_fault_and_the_next_is_flushed_again(self):
        trace = DriverTrace()
        trace.start_on_msm(0, 1)
        trace.start_on_msm(100, 2)
        trace.end(500_000, (11, 1))
        trace.retire(500_010, 1, ticks(10), ticks(-9000))
        trace.flush(500_100, 2)
        trace.end(500_500, (11, 2))
        trace.retire(500_510, 2, ticks(500_110), ticks(500_410))
        self.assertEqual(trace.spans(), [(0, 500_000, "upper-bound"), (500_110, 300, "hardware")])
        self.assertEqual([job["status"] for job in trace.records().jobs], ["fault", "ended"])

    def test_a_lost_retirement_leaves_a_bound_and_is_counted(self):
        trace = DriverTrace()
        trace.start_on_msm(0, 1)
        trace.end(400, (11, 1))
        trace.start_on_msm(500, 2)
        trace.end(900, (11, 2))
        trace.retire(905, 2, ticks(510), ticks(810))
        self.assertEqual(trace.spans(), [(0, 400, "upper-bound"), (510, 300, "hardware")])
        self.assertEqual(trace.records().summary["lost_events"], 1)

    def test_a_clock_change_before_any_job_is_the_same_gpus(self):
        trace = DriverTrace("ae01000.display-controller")
        trace.event(0, "msm_gpu_freq_change", "new_freq=267")
        trace.start_on_msm(10, 1)
        trace.end(400, (11, 1))
        trace.retire(405, 1, ticks(20), ticks(320))
        records = trace.records()
        self.assertEqual(len(records.summary["devices"]), 1)
        self.assertEqual([job["frequency_hz"] for job in records.jobs], [267_000_000])
