"""Single events go missing with no loss reported, as when the kernel skips a BPF program."""

import re

from capture_writer import Capture
from driver_traces import APP, OTHER, SOFT_STOP, START, STOP, MaliTrace, Requests
from support import Case, report
from traces import Trace

TICKS = 4_700_000_000_000


class Deletions(Case):
    """In each scene a job's seqno is its own."""

    def check(self, whole, damaged, counted=True):
        """No job has a wrong time, and the last, long after the damage, has its right one."""
        truth = {job["seqno"]: job["gpu_ns"] for job in whole.jobs}
        self.assertEqual(whole.summary["lost_events"] + whole.summary["incomplete_jobs"], 0)
        self.assertNotIn(None, truth.values())
        self.assertEqual(sorted(job["seqno"] for job in damaged.jobs), sorted(truth))
        for job in damaged.jobs:
            if job["status"] == "incomplete" or job["gpu_ns"] is None:
                self.assertIsNone(job["gpu_ns"], job)
                self.assertTrue(damaged.summary["lost_events"], job)
            elif job["timing"] == "upper-bound":
                self.assertGreaterEqual(job["gpu_ns"], truth[job["seqno"]], job)
            else:
                self.assertAlmostEqual(job["gpu_ns"], truth[job["seqno"]], delta=2000, msg=job)
        last = max(damaged.jobs, key=lambda job: job["seqno"])
        self.assertEqual(last["gpu_ns"], truth[last["seqno"]])
        if counted:
            self.assertTrue(damaged.summary["lost_events"])

    def delete_each(self, trace, middle, uncounted="$^"):
        """`middle` is the range of lines between a scene's first jobs and its last."""
        whole = report(bytes(trace), "--by", "job")
        self.assertGreater(len(middle), 5)
        for index in middle:
            line = trace.lines[index]
            with self.subTest(deleted=line):
                text = "".join(trace.lines[:index] + trace.lines[index + 1 :]).encode()
                self.check(whole, report(text, "--by", "job"), not re.search(uncounted, line))


class Batches(Trace):
    """Under the software dispatcher. Context 1 is on the ring of the highest priority."""

    def __init__(self, stamped):
        super().__init__()
        self.stamped, self.in_flight = stamped, 0

    def submit(self, time_us, context, timestamp):
        names, task = f"ctx={context} ts={timestamp}", (f"app{context}", 10 * context, 10 * context)
        self.in_flight += 1
        stamps = f" ticks={TICKS + time_us * 96 // 5} rb_id={context > 1:d}" * self.stamped
        self.event(time_us, "adreno_cmdbatch_queued", f"{names} queued=1 flags=EOF", task)
        self.event(time_us, "adreno_cmdbatch_submitted", f"{names} inflight={self.in_flight}{stamps}")

    def retire(self, start_us, end_us, context, timestamp):
        start, end = (TICKS + time_us * 96 // 5 for time_us in (start_us, end_us))
        stamps = f" start={start} retire={end} rb_id={context > 1:d}," * self.stamped
        fields = f"ctx={context} ts={timestamp} inflight={self.in_flight} recovery=none{stamps}"
        self.event(end_us, "adreno_cmdbatch_retired", fields)
        self.in_flight -= 1

    def alone(self, time_us, context, timestamp):
        self.submit(time_us, context, timestamp)
        self.retire(time_us, time_us + 500, context, timestamp)


class Kgsl(Deletions):
    def scene(self, stamped, middle):
        trace = Batches(stamped)
        for context in (1, 2, 3):
            trace.alone(context * 1000, context, context)
        first = len(trace.lines)
        middle(trace)
        lines = range(first, len(trace.lines))
        for context in (1, 2, 3):
            trace.alone(50_000 + context * 1000, context, 20 + context)
        self.delete_each(trace, lines)

    def in_a_row(self, trace):
        for timestamp, context in enumerate((2, 2, 3, 2), 10):
            trace.submit(10_000, context, timestamp)
        for timestamp, context in enumerate((2, 2, 3, 2), 10):
            trace.retire(timestamp * 1000, timestamp * 1000 + 1000, context, timestamp)

    def test_with_no_stamps(self):
        self.scene(False, self.in_a_row)

    def test_with_stamps(self):
        self.scene(True, self.in_a_row)

    def test_a_preemption(self):
        def middle(trace):
            trace.submit(10_000, 2, 10)
            trace.submit(11_000, 1, 11)
            trace.retire(11_000, 13_000, 1, 11)
            trace.retire(10_000, 15_000, 2, 10)

        self.scene(True, middle)

    def test_the_last_batch_of_a_context_is_missed_as_soon_as_its_ring_moves_on(self):
        trace = Batches(True)
        trace.alone(0, 2, 1)
        trace.lines.pop()
        trace.alone(1000, 3, 2)
        records = report(bytes(trace), "--by", "job")
        self.assertEqual([job["status"] for job in records.jobs], ["incomplete", "ended"])
        self.assertEqual(records.summary["lost_events"], 1)


class I915(Deletions):
    def alone(self, trace, time_us, request, task):
        trace.submit(time_us, *request, task=task)
        trace.write_ports(time_us, request)
        trace.out(time_us + 500, *request, True)
        trace.request(time_us + 510, "retire", *request)

    def scene(self, middle):
        trace = Requests()
        trace.out(0, 1, 1, True)
        self.alone(trace, 1000, (7, 1), APP)
        self.alone(trace, 2000, (8, 2), OTHER)
        first = len(trace.lines)
        middle(trace)
        lines = range(first, len(trace.lines))
        for time_us, request, task in ((50, (7, 21), APP), (51, (8, 22), OTHER), (52, (7, 23), APP)):
            self.alone(trace, time_us * 1000, request, task)
        # Other events stand in for these, and a request is executed again after a preemption.
        self.delete_each(trace, lines, uncounted="_(queue|add|retire|execute)")
        return trace

    def test_two_contexts_in_the_ports(self):
        def middle(trace):
            trace.submit(10_000, 7, 10)
            trace.submit(10_000, 8, 11, task=OTHER)
            trace.write_ports(10_000, (7, 10), (8, 11))
            trace.out(11_000, 7, 10, True)
            trace.out(13_000, 8, 11, True)
            trace.request(14_000, "retire", 7, 10)
            trace.request(14_000, "retire", 8, 11)

        self.scene(middle)

    def test_a_preemption(self):
        def middle(trace):
            trace.submit(10_000, 7, 10)
            trace.write_ports(10_000, (7, 10))
            trace.submit(11_000, 8, 11, task=OTHER)
            trace.write_ports(11_000, (8, 11), (7, 10))
            trace.out(11_100, 7, 10, False)
            trace.out(13_000, 8, 11, True)
            trace.out(16_000, 7, 10, True)
            trace.request(17_000, "retire", 7, 10)
            trace.request(17_000, "retire", 8, 11)

        self.scene(middle)

    def test_under_firmware_a_request_that_was_never_dispatched_is_incomplete(self):
        trace = Requests()
        for seqno in (1, 2, 3):
            trace.submit(seqno * 1000, 7, seqno)
            if seqno != 2:
                trace.request(seqno * 1000 + 100, "execute", 7, seqno)
            trace.request(seqno * 1000 + 600, "retire", 7, seqno)
        records = report(bytes(trace), "--by", "job")
        self.assertEqual(
            [(job["status"], job["gpu_ns"]) for job in records.jobs],
            [("ended", 500_000), ("incomplete", None), ("ended", 500_000)],
        )
        self.assertEqual(records.summary["lost_events"], 1)


class Utgard(Deletions):
    # Of each job: its flush, its thread, and its parts as core, start and end. Core 0 is the vertex
    # processor.
    FIRST = [(1, 10, [(0, 1000, 1500)]), (2, 10, [(1, 2000, 2500), (2, 2000, 2600)])]
    MIDDLE = [
        (10, 10, [(0, 10_000, 11_000)]),
        (11, 20, [(0, 11_010, 12_500)]),
        (12, 10, [(1, 11_020, 12_000), (2, 11_030, 13_000), (1, 12_010, 12_800)]),
        (13, 10, [(1, 12_810, 14_000), (2, 13_010, 14_500)]),
    ]
    LAST = [
        (20, 20, [(0, 50_000, 50_500)]),
        (21, 10, [(0, 51_000, 51_500)]),
        (22, 10, [(1, 52_000, 52_500), (2, 52_000, 52_600)]),
    ]

    def timeline_of(self, jobs):
        for flush, tid, parts in jobs:
            yield parts[0][1] - 200, (6 if parts[0][0] else 5, tid, tid, 1, flush)
            for core, start_us, end_us in parts:
                channel = (core + 4 if core else 1) << 16
                yield start_us - 1, (channel | 2, 1, flush, 0, 0)
                yield start_us, (1 << 24 | channel, tid, tid, 0, 0)
                yield end_us, (2 << 24 | channel, 0, 0, 0, 0)

    def records_of(self, events):
        capture = Capture("utgard")
        for time_us, numbers in events:
            capture.event(time_us, "utgard.timeline", numbers)
        return report(capture.save(self.scratch() / "capture"), "--by", "job")

    def test_the_timeline(self):
        around, middle = (list(self.timeline_of(j)) for j in (self.FIRST + self.LAST, self.MIDDLE))
        whole = self.records_of(around + middle)
        for event in middle:
            with self.subTest(deleted=event):
                damaged = self.records_of(around + [each for each in middle if each != event])
                self.check(whole, damaged, counted=event[1][0] not in (5, 6))

    def test_a_wait_for_heap_with_one_end(self):
        events = list(self.timeline_of(self.FIRST + self.MIDDLE + self.LAST))
        wait = [(10_200, (3 << 24 | 1 << 16, 0, 0, 0, 0)), (10_700, (4 << 24 | 1 << 16, 0, 0, 0, 0))]
        self.check(self.records_of(events + wait), self.records_of(events + wait[1:]))

    def test_a_job_that_a_later_flush_passes_has_been_missed(self):
        events = list(self.timeline_of(self.FIRST + self.LAST))
        records = self.records_of(events + [(10_000, (5, 10, 10, 1, 10))])
        self.assertEqual([job["status"] for job in records.jobs].index("incomplete"), 2)
        self.assertEqual(records.summary["lost_events"], 1)

    def test_text(self):
        lines = sorted(
            (time_us, f"{edge}|{tid}|{f'PP{core - 1}' if core else 'GP0'}:{flush:x}|1")
            for flush, tid, parts in self.FIRST + self.MIDDLE + self.LAST
            for core, *times_us in parts
            for edge, time_us in zip("SF", times_us)
        )
        trace = Trace()
        for time_us, text in lines:
            trace.event(time_us, "mali_core_active", text)
        self.delete_each(trace, [i for i, line in enumerate(lines) if 9000 < line[0] < 20_000])


class Atoms(MaliTrace):
    """With sysgraph, and either gator's events or JOB_DONE."""

    def __init__(self, with_gator):
        super().__init__()
        self.with_gator = with_gator

    def write(self, time_us, owner, atom, arrives=True):
        if arrives:
            self.sysgraph(time_us, 0, owner[2], atom, owner)
        if self.with_gator:
            self.gator(time_us, START, atom, owner)
        self.on_gpu(time_us, 1, owner[2], atom)

    def stop(self, time_us, owner, kind):
        if self.with_gator:
            self.gator(time_us, kind)
        else:
            fields = f"kctx={owner[2]}_{owner[2]} jobslot=0 info={1 if kind == STOP else 3:#x}"
            self.event(time_us, "mali_JM_JOB_DONE", fields)

    def complete(self, time_us, owner, atom):
        self.stop(time_us, owner, STOP)
        self.on_gpu(time_us, 2, owner[2], atom)
        self.sysgraph(time_us + 1, 3, owner[2], atom)


class Kbase(Deletions):
    def scene(self, middle):
        for with_gator in (True, False):
            trace = Atoms(with_gator)
            trace.write(1000, APP, 1)
            trace.complete(1500, APP, 1)
            first = len(trace.lines)
            middle(trace)
            lines = range(first, len(trace.lines))
            trace.write(50_000, OTHER, 20)
            trace.complete(50_500, OTHER, 20)
            # Only sysgraph_gpu, and a soft stop, have nothing to stand in for them.
            spare = f"sysgraph:|event={START << 24}|event={STOP << 24}|info=0x1"
            self.delete_each(trace, lines, uncounted=spare)

    def test_a_full_slot(self):
        def middle(trace):
            trace.write(10_000, APP, 10)
            trace.write(10_100, OTHER, 11)
            trace.complete(11_000, APP, 10)
            trace.write(11_010, APP, 12)
            trace.complete(13_000, OTHER, 11)
            trace.complete(16_000, APP, 12)

        self.scene(middle)

    def test_a_preemption_that_went_unseen_gives_upper_bounds(self):
        for with_gator in (True, False):
            trace = Atoms(with_gator)
            trace.write(1000, APP, 1)
            trace.complete(1500, APP, 1)
            trace.write(10_000, APP, 10)
            trace.write(10_100, OTHER, 11)
            trace.write(11_000, APP, 10, arrives=False)
            trace.complete(13_000, OTHER, 11)
            trace.complete(16_000, APP, 10)
            records = report(bytes(trace), "--by", "job")
            self.assertEqual(
                [(job["seqno"], job["gpu_ns"] // 1000, job["timing"]) for job in records.jobs[1:]],
                [(11, 2000, "inferred"), (10, 4000, "upper-bound")],
            )
            self.assertEqual(records.summary["lost_events"], 1)


class Msm(Case):
    def test_a_missing_flush_is_counted_once_the_ring_has_shown_one(self):
        trace = Trace()
        for seqno in (1, 2, 3, 4):
            names, ticks = f"id={seqno} pid=10 ring=0:{seqno}", seqno * 19_200
            if seqno % 2 == 0:
                trace.event(seqno * 1000, "msm_gpu_submit_flush", f"{names} ticks={ticks}", APP)
            times = f"elapsed=500000 ns mhz=300 start={ticks} end={ticks + 9600}"
            trace.event(seqno * 1000 + 600, "msm_gpu_submit_retired", f"{names} {times}")
        records = report(bytes(trace), "--by", "job")
        self.assertEqual([job["gpu_ns"] for job in records.jobs], [None, 500_000] * 2)
        self.assertEqual(records.summary["lost_events"], 1)
