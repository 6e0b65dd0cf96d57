"""Reading captures. version1.gsnoop is permanent: every release must read it, whole."""

import gzip
import random
import struct
import zlib

from support import FIXTURES, Case, Records, gpusnoop, report, total_by

PATH = FIXTURES / "version1.gsnoop"
CAPTURE = PATH.read_bytes()
FILE_HEADER, CHUNK_HEADER = 12, 38
# What the live run printed as it made the capture.
LIVE = Records((FIXTURES / "version1.jsonl").read_text())
TIMING = (
    "job",
    "context",
    "pid",
    "comm",
    "engine",
    "submit_ns",
    "ready_ns",
    "dispatch_ns",
    "start_ns",
    "end_ns",
    "gpu_ns",
    "status",
)


def chunks():
    """Where each begins and ends, going by docs/capture-format.md."""
    spans = [(0, FILE_HEADER)]
    while spans[-1][1] < len(CAPTURE):
        start = spans[-1][1]
        spans.append(
            (start, start + CHUNK_HEADER + struct.unpack_from("<I", CAPTURE, start + 10)[0])
        )
    return spans[1:]


def flipped(*offsets):
    damaged = bytearray(CAPTURE)
    for offset in offsets:
        damaged[offset] ^= 0x55
    return bytes(damaged)


def timings(jobs, fields=TIMING):
    return [[job[field] for field in fields] for job in jobs]


class Version1(Case):
    def test_it_gives_the_jobs_and_totals_of_the_live_run(self):
        records = report(PATH, "--by", "job")
        self.assertEqual(timings(records.jobs), timings(LIVE.jobs))
        self.assertEqual(records.stderr, "")
        for field in ("duration_ns", "events", "command_status"):
            self.assertEqual(records.summary[field], LIVE.summary[field])
        for name, counter in LIVE.summary["devices"][0]["counters"].items():
            self.assertEqual(
                records.summary["devices"][0]["counters"][name]["total"], counter["total"]
            )
        for live, replayed in zip(
            (LIVE.session, *LIVE.jobs, LIVE.summary), records.all, strict=True
        ):
            self.assertLessEqual(live.keys(), replayed.keys())

    def test_it_reads_from_a_pipe_compressed_or_after_a_banner(self):
        for data in (CAPTURE, gzip.compress(CAPTURE), b"Welcome to Debian\n" + CAPTURE):
            self.assertEqual(report(data).all, report(PATH).all)

    def test_other_counters_can_be_chosen_afterwards(self):
        records = report(PATH, "-e", "js0_jobs,JS1_JOBS")
        totals = records.summary["devices"][0]["counters"]
        self.assertEqual(totals["JS0_JOBS"]["total"] + totals["JS1_JOBS"]["total"], len(LIVE.jobs))

    def test_windows_add_up_to_the_whole(self):
        whole = report(PATH, "--by", "process")
        cut_ns = LIVE.jobs[10]["end_ns"] - 1000
        offset = f"{cut_ns - whole.processes[0]['window_start_ns']}ns"
        before = report(PATH, "--by", "process", "--until", offset)
        after = report(
            PATH, "--by", "process", "--since", f"@{cut_ns // 10**9}.{cut_ns % 10**9:09}"
        )
        self.assertEqual({p["window_end_ns"] for p in before.processes}, {cut_ns})
        self.assertEqual({p["window_start_ns"] for p in after.processes}, {cut_ns})
        self.assertEqual(
            sum(p["jobs"] for p in before.processes),
            sum(job["end_ns"] < cut_ns for job in LIVE.jobs),
        )
        for value in (
            lambda p: p["jobs"],
            lambda p: p["gpu_ns"],
            lambda p: p["counters"]["FRAG_ACTIVE"]["value"],
        ):
            self.assertEqual(
                *(
                    total_by(rows, lambda p: p["pid"], value)
                    for rows in (before.processes + after.processes, whole.processes)
                )
            )
        for part in (before, after):
            self.assert_counters_conserved(part.processes, part.summary)


class Damage(Case):
    def assert_no_wrong_job(self, records):
        fields = ("engine", "start_ns", "end_ns", "gpu_ns")
        timed = [job for job in records.jobs if job["gpu_ns"]]
        for job in timings((job for job in timed if job["end_ns"]), fields):
            self.assertIn(job, timings(LIVE.jobs, fields))
        # One that the cut leaves open has the part of its time that came before.
        whole_ns = {(job["engine"], job["start_ns"]): job["gpu_ns"] for job in LIVE.jobs}
        for job in (job for job in timed if not job["end_ns"]):
            self.assertEqual(job["status"], "incomplete")
            self.assertLessEqual(job["gpu_ns"], whole_ns[job["engine"], job["start_ns"]])

    def test_a_cut_capture_reads_up_to_its_last_whole_chunk(self):
        counts = []
        for start, end in chunks()[2:]:
            records = report(CAPTURE[: (start + end) // 2], "--by", "job")
            self.assertIn("has no end", records.stderr)
            self.assertEqual(records.summary["damaged_chunks"], 0)
            self.assert_no_wrong_job(records)
            counts.append(len(records.jobs))
        self.assertEqual((counts[0], counts), (0, sorted(counts)))
        self.assertGreater(counts[-1], 0)

    def test_a_damaged_chunk_is_skipped_and_counted(self):
        lost = 0
        for start, end in chunks()[2:]:
            for offset in (start, start + 11, end - 1):
                records = report(flipped(offset), "--by", "job")
                last = end == len(CAPTURE)
                if not (
                    last and offset == start + 11
                ):  # a wrong length at the end looks like a cut
                    self.assertEqual(records.summary["damaged_chunks"], 1)
                    self.assertIn("1 damaged chunk", records.stderr)
                if not last:
                    self.assertEqual(
                        records.summary["events"] + records.summary["lost_events"],
                        LIVE.summary["events"],
                    )
                self.assert_no_wrong_job(records)
            lost += records.summary["lost_events"]
        self.assertGreater(lost, 0)

    def test_either_copy_of_the_header_is_enough(self):
        first, second = (end - 1 for _, end in chunks()[:2])
        for offset in (first, second):
            records = report(flipped(offset), "--by", "job")
            self.assertEqual(timings(records.jobs), timings(LIVE.jobs))
            self.assertNotIn("events were lost", records.stderr)
        self.assert_refused(gpusnoop("report", "-", stdin=flipped(first, second)), 1, "header")

    def test_a_newer_version_is_refused_by_name(self):
        newer = CAPTURE[:8] + struct.pack("<I", 77) + CAPTURE[12:]
        self.assert_refused(gpusnoop("report", "-", stdin=newer), 1, "version 77", "newer gpusnoop")

    def test_a_capture_that_went_through_a_terminal_is_recognised(self):
        self.assert_refused(
            gpusnoop("report", "-", stdin=CAPTURE.replace(b"\n", b"\r\n")), 1, "adb exec-out"
        )

    def test_nonsense_with_good_checksums_does_not_crash(self):
        rng = random.Random(1)
        for round_number in range(90):
            data = bytearray(CAPTURE)
            start, end = rng.choice(chunks())
            for _ in range(rng.randint(1, 12)):
                data[rng.randrange(start + 18, end)] = rng.choice((0, 1, 0xFF, rng.randrange(256)))
            struct.pack_into("<I", data, start + 4, zlib.crc32(data[start + 8 : end]))
            command = (
                ("report", "--bounds"),
                ("report", "--by", "job", "--per-core"),
                ("export", "-o", "-"),
            )[round_number % 3]
            result = gpusnoop(command[0], "-", *command[1:], stdin=bytes(data))
            self.assertTrue(result.stdout or result.stderr)
