"""As root: planted links, who can read what, CMD's share, hostile names. And with capabilities."""

import json
import re

import inert
from guests import Run
from safety import NEWER
from support import Case, gpusnoop, report

# The workload's name as it is shown and as JSON gives it, and likewise its thread's.
SHOWN, PARSED = '=",?[1m???', '=",\x1b[1m\x9b\u202e\ufffd'
THREAD = "\t@\r\x1b]0;x\x07"
TRAPS = ("link", "dangling", "folder", "theirs", "device", "pipe", "stat", "flight", "bundle")


def run(name):
    return Run(NEWER, "privileges", name)


def capable(name):
    return Run(NEWER, "capabilities", name)


class SharedFolders(Case):
    def test_no_output_goes_through_another_users_link_or_pipe(self):
        for trap in TRAPS:
            with self.subTest(trap):
                self.assert_refused(run(f"trap-{trap}"), 1, "another user's link or pipe")
        self.assertEqual(run("guarded").text("entries"), "file\n")
        self.assertEqual(run("guarded").text("text"), "precious\n")

    def test_captures_are_private_whatever_the_umask_and_go_to_the_right_owner(self):
        self.assertEqual(
            (run("").folder / "owners").read_text().splitlines(),
            [
                "/tmp/plain 0 600",  # not to whoever made a file of that name first
                "/home/user/kept 1000 600",  # a user's link into their own folder is followed
                "/tmp/guarded/sudo 0 600",  # the caller's link is followed, but wins them nothing
                "/tmp/flight 1000 600",
                "/tmp/bundle 1000 600",
                "/tmp/sudo 1000 600",
            ],
        )

    def test_the_caller_reads_the_capture_without_sudo(self):
        self.assertEqual(run("read-back").records.contexts[0]["jobs"], 9)

    def test_nothing_planted_in_bpffs_is_used(self):
        for name in ("pin-link", "unpin-link", "pin-folder", "pin-draft"):
            with self.subTest(name):
                self.assert_refused(run(name), 1, "not a folder of root's")

    def test_pins_are_roots_alone_and_wait_for_no_users_lock(self):
        self.assert_refused(run("pin"), 0, "pinned under")
        self.assertEqual(run("pins").text("modes").splitlines(), ["0 600", "0 700"])


class Command(Case):
    @staticmethod
    def looks(name):
        """Its descriptors, lines of its status, and its environment."""
        text = run(name).stdout
        return (
            re.findall(r" (\d+) -> ", text),
            {key: value.split() for key, value in re.findall(r"^(\w+):\t(.*)", text, re.M)},
            dict(re.findall(r"^(\w+)=(.*)", text, re.M)),
        )

    def test_it_starts_as_it_would_without_us(self):
        descriptors, status, environment = self.looks("traced")
        self.assertEqual(descriptors, ["0", "1", "2", "7"])
        self.assertEqual(status, self.looks("untraced")[1])
        self.assertEqual((int(status["SigBlk"][0], 16), status["Uid"]), (0, ["0"] * 4))
        self.assertEqual(environment["HOME"], "/root")

    def test_as_the_caller(self):
        descriptors, status, environment = self.looks("as-caller")
        self.assertEqual(descriptors, ["0", "1", "2"])
        self.assertEqual((status["Uid"], status["Gid"]), (["1000"] * 4, ["1001"] * 4))
        self.assertEqual(status["Groups"], ["105", "1001"])
        self.assertEqual({int(status[key][0], 16) for key in ("CapPrm", "CapEff", "SigBlk")}, {0})
        self.assertEqual(
            [environment.get(key) for key in ("HOME", "USER", "XDG_RUNTIME_DIR", "SUDO_UID")],
            ["/home/user", "user", "/run/user/1000", None],
        )

    def test_it_never_runs_as_root_instead(self):
        self.assert_refused(run("no-caller"), 2, "needs sudo")
        self.assert_refused(run("caller-denied"), 1, "cannot run", "Permission denied")

    def test_with_no_standard_streams_no_message_lands_in_the_capture(self):
        self.assertEqual(run("closed-streams").returncode, 0)
        records = report(run("closed").path("gsnoop"), "--require", "no-loss")
        self.assertEqual(records.contexts[0]["jobs"], 9)


class HostileName(Case):
    def output(self, name, suffix="out"):
        return run(f"hostile-{name}").path(suffix).read_bytes()

    def test_a_capture_keeps_it_and_shows_it_inert(self):
        capture = run("hostile").path("gsnoop")
        _, context, _ = inert.records_of(gpusnoop("report", capture, "--format", "jsonl").stdout)
        self.assertEqual([context[key] for key in ("comm", "name", "thread")], [PARSED] * 2 + [THREAD])
        (row,) = inert.rows_of(gpusnoop("report", capture, "--format", "csv").stdout)
        self.assertEqual((row["name"], row["thread"]), (f"'{SHOWN}", "?@??]0;x?"))
        self.assertIn(SHOWN, inert.text_of(gpusnoop("report", capture, "--why").stdout))

    def test_live_tables_and_messages(self):
        for name, suffix in (
            ("trace", "out"),
            ("trace", "err"),
            ("top", "out"),
            ("pins", "out"),
            ("error", "err"),
            ("doctor", "err"),
        ):
            with self.subTest(name, suffix=suffix):
                self.assertIn(SHOWN, inert.text_of(self.output(name, suffix)))

    def test_the_pinned_maps_as_records(self):
        self.assertIn(f"'{SHOWN}", [row["comm"] for row in inert.rows_of(self.output("pins-csv"))])
        self.assertIn(PARSED, [row["comm"] for row in inert.records_of(self.output("pins-jsonl"))])

    def test_the_screen_gets_only_tops_own_sequences(self):
        screen = self.output("screen")
        self.assertIn(b"\x1b[?1049h", screen)
        self.assertIn(SHOWN, inert.text_of(re.sub(rb"\x1b\[[\d;?]*[mHKJhl]|\r", b"", screen)))


class Capabilities(Case):
    @staticmethod
    def checks(name):
        return {r["check"]: r for r in map(json.loads, capable(name).stdout.splitlines())}

    def test_jobs_and_counters_with_no_root(self):
        records = capable("own").records
        (context,) = records.contexts
        self.assertEqual(records.session["source"], "bpf-tracefs")
        self.assertEqual((context["uid"], context["comm"], context["jobs"]), (1000, "game", 9))
        self.assert_counters_conserved(records.contexts, records.summary)

    def test_another_users_work_is_seen_but_not_its_fdinfo(self):
        processes = {process["uid"]: process for process in capable("others").records.processes}
        self.assertGreater(processes[0]["jobs"], 0)
        self.assertEqual(processes[0]["name"], "sched_workload")
        self.assertIsNone(processes[0]["client_gpu_ns"])
        self.assertGreater(processes[1000]["client_gpu_ns"], 0)

    def test_each_obstacle_is_named_with_its_cure(self):
        for name, phrase in (
            ("half", "CAP_BPF and CAP_PERFMON"),
            ("shut", "remount,gid="),
            ("paranoid", "kernel.perf_event_paranoid=2"),
            ("module-btf", "--source bpf-tracefs"),
            ("ftrace", "sudo"),
            ("unlock", "sudo"),
            ("pin", "need root"),
        ):
            with self.subTest(name):
                self.assert_refused(capable(name), 1, phrase)

    def test_doctor_agrees(self):
        for name, check, phrase in (
            ("shut-doctor", "tracefs", "remount,gid="),
            ("paranoid-doctor", "source", "kernel.perf_event_paranoid=2"),
        ):
            self.assertEqual(capable(name).returncode, 1)
            self.assertEqual(self.checks(name)[check]["status"], "fail")
            self.assertIn(phrase, self.checks(name)[check]["fix"])
        checks = self.checks("doctor")
        self.assertEqual(capable("doctor").returncode, 0)
        self.assertEqual(
            [checks[check]["status"] for check in ("privileges", "source", "pin", "switches")],
            ["ok", "ok", "limited", "unknown"],
        )
