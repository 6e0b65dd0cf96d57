"""What fuzzing has found, each at its smallest."""

import struct
import subprocess

import fuzzers
import seeds
from support import FIXTURES, Case, gpusnoop, report
from traces import Trace, microseconds


class Findings(Case):
    @classmethod
    def setUpClass(cls):
        seeds.lay_out_tracefs(fuzzers.FOLDER / "tracefs")

    def assert_survives(self, target, data):
        path = self.scratch() / "input"
        path.write_bytes(data)
        command = [fuzzers.FOLDER / target, path]
        result = subprocess.run(command, cwd=fuzzers.FOLDER, capture_output=True, errors="replace")
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_a_page_that_claims_more_than_it_holds(self):
        far_padding = struct.pack("<II", 1 << 5 | 29, 1 << 26)
        self.assert_survives("pages", struct.pack("<QQ", 0, (1 << 27) - 1) + far_padding)

    def test_a_record_that_runs_past_its_page(self):
        for length in (0, 4000):
            self.assert_survives("pages", struct.pack("<QQII", 0, 16, 0, length))

    def test_a_stat_line_that_ends_with_its_name(self):
        self.assert_survives("proc", b"(" + b"x" * 1021 + b")")

    def test_a_formula_that_overflows(self):
        self.assert_survives("formula", b"A * 1e308")

    def test_a_very_long_counter_name_is_refused_with_no_search_for_its_like(self):
        result = gpusnoop("report", FIXTURES / "version1.gsnoop", "-e", "x" * 16000)
        self.assert_refused(result, 2, "no counter named 'xxx")

    def test_an_entity_that_changes_slots_under_a_running_job(self):
        trace = Trace(old_names=True)
        for seqno in (1, 2):
            trace.queue(seqno, (11, seqno), slot=seqno - 1)
        for seqno in (1, 2):
            trace.run(10 + seqno, (11, seqno))
        for seqno in (1, 2):
            trace.done(100 * seqno, (11, seqno))
        jobs = report(bytes(trace), "--by", "job").jobs
        self.assertEqual([microseconds(job["end_ns"]) for job in jobs], [100, 200])
