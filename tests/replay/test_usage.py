"""Usage errors, and where output goes."""

import os
import pty
import select
import subprocess
import time

from support import BUILD, FIXTURES, Case, gpusnoop

CAPTURE = FIXTURES / "version1.gsnoop"


class CommandLine(Case):
    def test_bad_usage_exits_2_and_says_why(self):
        for arguments, phrase in (
            (("stats",), "no command 'stats'"),
            (("stat", "--bogus"), "no option --bogus"),
            (("stat", "-d"), "-d needs a value"),
            (("stat", "-d", "1e3"), "--duration takes a time"),
            (("stat", "-i", "1ns"), "from 100us to 2s"),
            (("stat", "--samples"), "-e default"),
            (("stat", "--since", "1s"), "stat does not take --since"),
            (("stat", "--require", "counters"), "add -e default"),
            (("stat", "--require", "no-loss,trigger"), "not 'trigger'"),
            (("stat", "--ready-fd", "9"), "not open for writing"),
            (("--refresh", "1ms"), "from 100ms to 1h"),
            (("top", "-n", "0"), "at least 1"),
            (("list", "--format", "adreno-pipe"), "table|jsonl|csv,"),
            (("pin", "--source", "ftrace"), "bpf|bpf-tracefs,"),
            (("generate", "fish"), "man|bash|zsh"),
            (("report", CAPTURE, "--format", "adreno-pipe"), "an Adreno's counters"),
            (("record",), "needs -o FILE"),
            (("report",), "needs a file"),
            (("report", CAPTURE, "--by", "thread"), "context|process|job"),
            (("report", CAPTURE, "-p", "-4"), "a whole number"),
            (("report", CAPTURE, "--device", "3"), "no GPU 3"),
            (("report", CAPTURE, "--since", "2s", "--until", "1s"), "--until must come after"),
            (("report", CAPTURE, "-e", "frag_activ"), "Did you mean FRAG_ACTIVE"),
            (("report", FIXTURES / "linux-6.12.txt", "-e", "default"), "no counters"),
            (("export", CAPTURE, "-o", CAPTURE), "being read"),
        ):
            with self.subTest(arguments=arguments):
                self.assert_refused(gpusnoop(*arguments), 2, phrase)

    def test_a_failed_run_leaves_the_output_file_alone(self):
        output = self.scratch() / "kept"
        output.write_text("precious")
        self.assert_refused(gpusnoop("export", "-", "-o", output, stdin=b"not a trace\n"), 1)
        self.assertEqual([path.read_text() for path in output.parent.iterdir()], ["precious"])

    def test_failures_to_read_and_write_are_named(self):
        self.assert_refused(gpusnoop("report", "absent"), 1, "cannot read absent")
        self.assert_refused(gpusnoop("report", CAPTURE, "-o", "/dev/full"), 1, "No space left")

    def test_a_long_report_shows_progress_on_a_terminal(self):
        screen, terminal = pty.openpty()
        command = [BUILD / "gpusnoop", "report", "-"]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=terminal
        ) as process:
            shown = b""
            for _ in range(600):
                os.write(process.stdin.fileno(), b"# waiting\n")
                time.sleep(0.05)
                if shown := os.read(screen, 99) if select.select([screen], [], [], 0)[0] else b"":
                    break
        os.close(screen)
        os.close(terminal)
        self.assertIn(b"reading: ", shown)
