"""Formats, row filters and the command line, through `report`."""

import csv
import os
import pty
import re
import select
import subprocess
import time

from support import BUILD, FIXTURES, ROOT, Case, gpusnoop, report
from traces import Trace

CAPTURE = FIXTURES / "version1.gsnoop"


def flatten(value, prefix=""):
    if not isinstance(value, (dict, list)):
        return {prefix[1:]: "" if value is None else str(value)}
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        name: leaf
        for key, member in members
        for name, leaf in flatten(member, f"{prefix}.{key}").items()
    }


def csv_rows(*arguments, stdin=None):
    return list(
        csv.DictReader(
            gpusnoop("report", *arguments, "--format", "csv", stdin=stdin)
            .stdout.decode()
            .splitlines()
        )
    )


class Formats(Case):
    def test_csv_holds_the_same_values_as_json(self):
        for options, kind in (
            (("--by", "job"), "jobs"),
            ((), "contexts"),
            (("--by", "process"), "processes"),
            (("--samples",), "samples"),
            (("--per-core",), "samples"),
        ):
            with self.subTest(options=options):
                records = getattr(report(CAPTURE, *options), kind)
                self.assertTrue(records)
                for row, record in zip(csv_rows(CAPTURE, *options), records, strict=True):
                    unused_engines = {name: "0" for name in row if name.startswith("engines.")}
                    self.assertEqual(row, {**unused_engines, **flatten(record)})

    def test_csv_with_no_rows_has_its_header(self):
        self.assertRegex(
            gpusnoop("report", CAPTURE, "--format", "csv", "--name", "nobody").stdout,
            rb"^type,device,context,.*\n$",
        )

    def test_the_manual_names_every_field(self):
        documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/records.md").read_text()))
        for by in ("job", "context", "process"):
            for record in report(CAPTURE, "--by", by, "--samples").all:
                self.assertLessEqual(record.keys(), documented)

    def test_tables_fit_and_align(self):
        for options in (
            (),
            ("-e", "all", "--bounds"),
            ("--by", "job", "--bounds"),
            ("--per-core",),
        ):
            self.assertLessEqual(
                max(map(len, gpusnoop("report", CAPTURE, *options).stdout.splitlines())), 100
            )
        times = gpusnoop("report", CAPTURE).stdout.split(b"\n\n")[1].splitlines()
        self.assertEqual(len(set(map(len, times))), 1)

    def test_core_average_halves_the_shader_counters_of_two_cores(self):
        def totals(*options):
            line = (
                gpusnoop("report", CAPTURE, "-e", "FRAG_ACTIVE,JS0_ACTIVE", *options)
                .stdout.decode()
                .split("whole GPU")[1]
            )
            return [
                float(number) * {"k": 1e3, "M": 1e6}[unit]
                for number, unit in re.findall(r"([\d.]+)([kM])", line)
            ]

        (shader, frontend), (averaged, same) = totals(), totals("--core-average")
        self.assertAlmostEqual(averaged / shader, 0.5, delta=0.01)
        self.assertEqual(frontend, same)

    def test_a_hostile_name_stays_inert(self):
        trace = Trace()
        trace.whole_job(0, (11, 1), task=('="\x1b[2J,\\\udcff', 10, 10))
        self.assertEqual(report(bytes(trace)).contexts[0]["comm"], '="\x1b[2J,\\\ufffd')
        self.assertEqual(csv_rows("-", stdin=bytes(trace))[0]["comm"], "'=\"?[2J,\\?")
        self.assertIn(b'="?[2J,\\?', gpusnoop("report", "-", stdin=bytes(trace)).stdout)

    def test_filters_choose_rows_and_change_no_number(self):
        everyone = report(CAPTURE).contexts
        game = [context for context in everyone if context["comm"] == "game"]
        self.assertTrue(0 < len(game) < len(everyone))
        self.assertEqual(report(CAPTURE, "--name", "game").contexts, game)
        one = [context for context in everyone if context["pid"] == game[0]["pid"]]
        self.assertEqual(report(CAPTURE, "-p", game[0]["pid"], "--device", 0).contexts, one)


class CommandLine(Case):
    def test_bad_usage_exits_2_and_says_why(self):
        for arguments, phrase in (
            ((), "gpusnoop stat"),
            (("stats",), "no command 'stats'"),
            (("stat", "--bogus"), "no option --bogus"),
            (("stat", "-d"), "-d needs a value"),
            (("stat", "-d", "1e3"), "--duration takes a time"),
            (("stat", "-i", "1ns"), "from 100us to 2s"),
            (("stat", "--samples"), "-e default"),
            (("stat", "--since", "1s"), "stat does not take --since"),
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

    def test_the_manual_names_every_option(self):
        manual = (ROOT / "docs/commands.md").read_text()
        for command in ("stat", "trace", "record", "report", "export", "list"):
            options = re.findall(r"--[a-z-]+", gpusnoop(command, "--help").stdout.decode())
            self.assertIn("--output", options)
            for option in options:
                self.assertIn(option, manual)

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
