"""The files that -o writes: one writer at a time, and no draft left by a run that dies."""

import fcntl
import os
import resource
import signal
import subprocess
import termios
import time
from pathlib import Path

from capture_writer import Capture
from support import BUILD, FIXTURES, Case, gpusnoop, report

CAPTURE = FIXTURES / "version1.gsnoop"
WRITERS = (("record", "--last", "1h", "--from"), ("report",), ("export",))


class Files(Case):
    def start(self, writer, path):
        """A run that has opened its output, and has read the first byte of a capture."""
        process = subprocess.Popen(
            [BUILD / "gpusnoop", *writer, "-", "-o", path],
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: (
                signal.signal(signal.SIGQUIT, signal.SIG_DFL),
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
            ),
        )
        self.addCleanup(process.__exit__, None, None, None)
        os.write(process.stdin.fileno(), b"\x89")
        while any(fcntl.ioctl(process.stdin, termios.FIONREAD, bytes(4))):
            self.assertIsNone(process.poll())
            time.sleep(0.01)
        return process

    def test_a_second_writer_is_refused_until_the_first_has_ended(self):
        for writer in WRITERS:
            with self.subTest(writer[0]):
                path = self.scratch() / "out"
                first = self.start(writer, path)
                second = gpusnoop(*writer, CAPTURE, "-o", path)
                self.assert_refused(second, 1, "another gpusnoop is writing", "another file")
                self.assertEqual(gpusnoop(*writer, CAPTURE, "-o", f"{path}2").returncode, 0)
                first.communicate(CAPTURE.read_bytes()[1:])
                self.assertEqual(first.returncode, 0)
                self.assertEqual(path.read_bytes(), Path(f"{path}2").read_bytes())
                self.assertEqual(gpusnoop(*writer, CAPTURE, "-o", path).returncode, 0)

    def assert_only_the_old_file_is_left(self, path):
        self.assertEqual((os.listdir(path.parent), path.read_text()), ([path.name], "precious"))

    def test_a_fatal_signal_leaves_the_old_file_and_no_draft(self):
        for writer in WRITERS:
            for number in (signal.SIGQUIT, signal.SIGUSR1, signal.SIGSEGV, signal.SIGTERM):
                with self.subTest(writer=writer[0], signal=number.name):
                    path = self.scratch() / "out"
                    path.write_text("precious")
                    process = self.start(writer, path)
                    process.send_signal(number)
                    self.assertEqual(process.wait(), -number)
                    self.assert_only_the_old_file_is_left(path)

    def test_so_does_sigkill_where_a_file_can_have_no_name(self):
        path = self.scratch() / "out"
        try:
            os.close(os.open(path.parent, os.O_TMPFILE | os.O_WRONLY))
        except OSError:
            self.skipTest(f"{path.parent} cannot hold a file with no name")
        path.write_text("precious")
        process = self.start(WRITERS[0], path)
        process.kill()
        process.wait()
        self.assert_only_the_old_file_is_left(path)

    def test_so_does_running_out_of_memory(self):
        capture = Capture()
        for pid in range(1, 3000):
            capture.job(100 * pid, pid, 50)
        crowded = capture.save(self.scratch() / "crowded").read_bytes()
        for writer in WRITERS:
            with self.subTest(writer[0]):
                path = self.scratch() / "out"
                path.write_text("precious")
                process = self.start(writer, path)
                resource.prlimit(process.pid, resource.RLIMIT_DATA, (4096, 4096))
                self.assertIn(b"out of memory", process.communicate(crowded[1:])[1])
                self.assertEqual(process.returncode, 1)
                self.assert_only_the_old_file_is_left(path)


class UnreadCounters(Case):
    def test_record_warns_where_report_does(self):
        whole = Capture.with_a_failed_read(10_000_000).save(self.scratch() / "whole")
        for last, warns in (("1h", True), ("2s", False)):
            with self.subTest(last):
                kept = gpusnoop("record", "--from", whole, "--last", last, "-o", "-")
                self.assertEqual("out of action" in kept.stderr, warns, kept.stderr)
                self.assertEqual("out of action" in report(kept.stdout).stderr, warns)
