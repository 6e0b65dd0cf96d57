"""However a run ends, no switch, draft or process is left, and no file is lost unsaid."""

import signal

import guests
import rig
from guests import Run
from safety import NEWER
from support import Case, Records, report

# A guest of its own, as its kernel is not to be trusted afterwards.
UNBOUND = guests.declare(rig.Boot("6.12", ("unbound",)))
KILLED = "was still running 2 s after SIGTERM, so it was killed"
ENDED_BY_ITSELF, ENDED_WITH_RUN = 1, 2


def run(name):
    return Run(NEWER, "abrupt_ends", name)


def jobs_in(capture):
    return sum(context["jobs"] for context in report(capture).contexts)


class Dying(Case):
    def test_a_fatal_signal_puts_the_switch_back_and_ends_the_command(self):
        for name, number in (("USR1", signal.SIGUSR1), ("SEGV", signal.SIGSEGV), ("40", 40)):
            with self.subTest(name):
                ended = run(f"fatal-{name}")
                self.assert_refused(ended, 128 + number, "switched on")
                self.assertEqual((ended.text("after"), ended.text("left")), ("N\n", ""))

    def test_so_does_running_out_of_memory(self):
        ended = run("no-memory")
        self.assert_refused(ended, 1, "switched on", "out of memory")
        self.assertEqual((ended.text("after"), ended.text("left")), ("N\n", ""))

    def test_neither_leaves_a_draft_that_had_a_name(self):
        self.assertRegex(run("fatal-draft").stdout, r"^quit\.[0-9a-f]{8}\n$")
        self.assertEqual(run("drafts").text("left"), "")


class Commands(Case):
    def test_one_that_ignores_sigterm_is_killed_with_its_children(self):
        deaf = run("deaf")
        self.assert_refused(deaf, 0, f"warning: 'sh' {KILLED}")
        self.assertEqual((deaf.text("left"), deaf.records.summary["command_status"]), ("", 137))

    def test_its_grace_is_no_part_of_the_run(self):
        for records in (run("deaf").records, report(run("deaf-child").path("gsnoop"))):
            self.assertAlmostEqual(records.summary["duration_ns"], 315e6, delta=15e6)

    def test_a_child_that_ignores_it_is_killed_although_in_a_session_of_its_own(self):
        self.assert_refused(run("deaf-child"), 0, f"a process started by 'sh' {KILLED}")
        self.assertEqual(run("deaf-child").text("left"), "")

    def test_children_and_orphans_that_heed_sigterm_need_no_killing(self):
        for name, status in (("children", 0), ("background", 128 + signal.SIGINT)):
            with self.subTest(name):
                self.assertEqual((run(name).returncode, run(name).text("left")), (status, ""))
                self.assertNotIn("killed", run(name).stderr)

    def test_processes_that_are_not_ours_to_end_are_spared(self):
        inherited, daemon = (run(name).text("left").split() for name in ("inherited", "daemon"))
        self.assertEqual((len(inherited), len(daemon)), (1, 2))

    def test_a_capture_tells_a_command_that_failed_from_one_that_was_stopped(self):
        for name, status, ending in (
            ("own-term", 143, ENDED_BY_ITSELF),
            ("tidy-exit", 1, ENDED_WITH_RUN),
        ):
            capture = run(name).path("gsnoop")
            self.assertEqual(report(capture).summary["command_status"], status)
            # The end's last field says that the survivors were named.
            self.assertEqual(list(capture.read_bytes()[-2:]), [ending, 1])


class Files(Case):
    def test_a_second_run_may_not_take_the_file_of_the_first(self):
        self.assert_refused(run("second"), 1, "another gpusnoop is writing ./first.gsnoop")
        self.assertEqual((run("first").returncode, jobs_in(run("first").path("gsnoop"))), (0, 9))

    def test_a_capture_that_was_removed_is_no_success_but_one_that_was_moved_is(self):
        self.assert_refused(run("removed"), 1, "removed or replaced")
        self.assertNotIn("wrote", run("removed").stderr)
        self.assertEqual((run("moved").returncode, jobs_in(run("moved").path("gsnoop"))), (0, 9))

    def test_a_stream_with_a_stderr_of_its_own_gets_the_warnings(self):
        streamed = run("streamed")
        self.assert_refused(streamed, 0, "stays tainted", "events were lost")
        self.assertNotIn("out of action", streamed.stderr)
        self.assertGreater(report(streamed.path("out")).summary["lost_events"], 0)


class Unbinding(Case):
    def test_the_output_the_switch_and_the_status_survive_it(self):
        unbound = Run(UNBOUND, "unbound", "unbound")
        self.assert_refused(unbound, 7, "driver was unbound")
        self.assertEqual(unbound.text("after"), "N\n")
        records = Records(unbound.text("jsonl"))
        self.assertEqual([context["jobs"] for context in records.contexts], [9])
        self.assertGreater(records.summary["devices"][0]["counters_unread_ns"], 10**9)

    def test_the_device_is_not_read_once_it_is_gone(self):
        log = Run(UNBOUND, "unbound", "unbound").text("before-close")
        self.assertIn("Initialized panfrost", log)
        self.assertNotRegex(log, "Oops|BUG:|WARNING:")
