"""Signals leave whole results and put the switches back; what SIGKILL leaves is found and undone."""

import json
import re
import signal

from guests import Run
from safety import NEWER, OLDER
from support import Case, report

# Each driver's scenario, and a part of the path of a switch that it flips.
SWITCHES = {
    "panfrost": (OLDER, "unstable_ioctls"),
    "kgsl": (OLDER, "kgsl-3d0/perfcounter"),
    "profiler": (OLDER, "kgsl-3d0/profiling"),
    "utgard": (NEWER, "debug/mali/"),
}
# Their counters end with a descriptor.
NO_SWITCH = {"kbase": OLDER, "msm": NEWER}
DRIVERS = {**{driver: boot for driver, (boot, _) in SWITCHES.items()}, **NO_SWITCH}
# The counters of the kbase stand-in move with no job, and a draw on Utgard is two.
JOBS = {"kbase": 0, "utgard": 18}
OFFER = "`gpusnoop doctor --undo`"
LEFT = "which an earlier run had left set"


def run(name, boot=OLDER):
    return Run(boot, boot.scenarios[0], name)


def checks(doctor):
    records = map(json.loads, doctor.stdout.splitlines())
    return [record for record in records if record["check"] == "switches"]


def jobs_in(records):
    return sum(context["jobs"] for context in records.contexts)


class Signals(Case):
    def test_each_gives_whole_results_and_puts_the_switches_back(self):
        for driver, boot in DRIVERS.items():
            for name in ("INT", "TERM", "HUP"):
                with self.subTest(driver=driver, signal=name):
                    ended, before = run(f"{driver}-{name}", boot), run(driver, boot).text("before")
                    self.assertEqual(ended.returncode, 0, ended.stderr)
                    records = (
                        ended.records
                        if name == "TERM"
                        else report(ended.path("gsnoop"), "--require", "no-loss")
                    )
                    counters = records.summary["devices"][0]["counters"]
                    self.assertTrue(any(counter["total"] for counter in counters.values()))
                    self.assertEqual(jobs_in(records), JOBS.get(driver, 9))
                    self.assertEqual(ended.text("during") != before, driver in SWITCHES)
                    self.assertEqual(ended.text("after"), before)
                    self.assertNotIn(LEFT, ended.stderr)

    def test_sigquit_ends_a_run_at_once_and_puts_them_back_too(self):
        for driver, boot in {**DRIVERS, "loan": NEWER}.items():
            with self.subTest(driver):
                ended = run(f"{driver}-QUIT", boot)
                self.assertEqual(ended.returncode, 128 + signal.SIGQUIT)
                self.assertEqual(ended.text("after"), run(driver, boot).text("before"))

    def test_the_flight_recorder_and_trace(self):
        flight, lines = run("flight"), run("lines")
        self.assertEqual(jobs_in(report(flight.path("gsnoop"), "--require", "no-loss")), 9)
        self.assertEqual(len(lines.records.jobs), 9)
        for ended in (flight, lines):
            self.assertEqual(ended.returncode, 0)
            self.assertEqual((ended.text("during"), ended.text("after")), ("Y\n", "N\n"))

    def test_a_borrowed_trace_buffer_goes_back_and_the_command_gets_the_signal(self):
        for name in ("INT", "TERM", "HUP"):
            ended = run(f"loan-{name}", NEWER)
            self.assertEqual(ended.returncode, 128 + signal.Signals[f"SIG{name}"])
            self.assertEqual(jobs_in(ended.records), 9)
            self.assertEqual(ended.text("after"), run("loan", NEWER).text("before"))

    def test_the_command_gets_no_descriptor_of_any_driver(self):
        for driver, boot in DRIVERS.items():
            listing = run(f"{driver}-KILL", boot).stdout
            self.assertEqual(re.findall(r" (\d+) -> ", listing), ["0", "1", "2"], listing)


class Killed(Case):
    def test_the_next_run_puts_them_back(self):
        for driver, (boot, path) in SWITCHES.items():
            with self.subTest(driver=driver):
                killed, following = run(f"{driver}-KILL", boot), run(f"{driver}-next", boot)
                before = run(driver, boot).text("before")
                self.assertNotEqual(killed.text("after"), before)
                self.assert_refused(following, 0, "put back /sys/", path, LEFT)
                self.assertEqual(following.text("after"), before)

    def test_doctor_offers_and_with_undo_puts_it_back(self):
        (check,) = checks(run("offered"))
        self.assertEqual(check["status"], "limited")
        self.assertIn("unstable_ioctls", check["detail"])
        self.assertIn(OFFER, check["fix"])
        (check,) = checks(run("undone"))
        self.assertEqual((check["status"], run("undone").text("after")), ("ok", "N\n"))
        self.assertRegex(check["detail"], "^put back /sys/.*unstable_ioctls")

    def test_a_run_with_no_unlock_does_not_use_what_was_left_on(self):
        self.assert_refused(run("using"), 1, LEFT, "Add --unlock")
        self.assertEqual(run("using").text("after"), "N\n")

    def test_a_run_with_unlock_puts_it_back_although_the_pid_lives_again(self):
        self.assertRegex(run("reused").text("comm"), r"^(?!gpusnoop)\w")
        self.assertEqual(run("for-adoption").text("after"), "Y\n")
        self.assert_refused(run("adopted"), 0, LEFT)
        self.assertEqual(run("adopted").text("after"), "N\n")

    def test_doctor_gives_a_trace_buffer_back_and_says_so(self):
        before, doctor = run("loan", NEWER).text("before"), run("loan-doctor", NEWER)
        self.assertNotEqual(run("loan-KILL", NEWER).text("after"), before)
        self.assertEqual(doctor.text("after"), before)
        self.assertIn("put back /sys/kernel/tracing/", checks(doctor)[0]["detail"])

    def test_a_lock_on_tracefs_does_not_hold_a_run_up_for_ever(self):
        self.assertEqual(jobs_in(run("locked-out", NEWER).records), 9)

    def test_msms_counters_are_free_again(self):
        self.assertEqual(run("msm-again", NEWER).returncode, 0)

    def test_a_switch_that_is_no_longer_our_doing_is_left_alone(self):
        for name, value in (("rebooted", "Y\n"), ("reloaded", "Y\n"), ("by-hand", "N\n")):
            with self.subTest(name):
                self.assertEqual((run(name).returncode, run(name).stderr), (0, ""))
                self.assertEqual(run(name).text("after"), value)
        self.assertEqual(run("journal").text("entries"), "")
        self.assertEqual(run("retaken", NEWER).text("slots").split(), ["7", "9"])


class TwoAtOnce(Case):
    def test_the_last_to_need_a_switch_puts_it_back(self):
        for earlier, last in (("first", "second"), ("dying", "surviving")):
            with self.subTest(earlier):
                self.assertEqual(run(earlier).text("after"), "1\n")
                self.assertEqual(run(last).returncode, 0, run(last).stderr)
                (counter,) = run(last).records.contexts[0]["counters"].values()
                self.assertGreater(counter["value"], 0)
                self.assertEqual(run(last).text("after"), "0\n")

    def test_undo_spares_a_switch_that_is_in_use(self):
        self.assertEqual(run("in-use").text("after"), "1\n")
        self.assertNotIn("perfcounter", checks(run("in-use"))[0]["detail"])

    def test_what_only_one_can_use_is_refused_to_the_second(self):
        for boot in (OLDER, NEWER):
            self.assert_refused(run("rival", boot), 1, "another gpusnoop is using")
            self.assertEqual(run("rival", boot).text("after"), run("owner", boot).text("during"))


class Journal(Case):
    def test_it_is_roots_alone(self):
        self.assertEqual(run("journal").text("modes"), "700 0 directory\n600 0 regular file\n")
        self.assert_refused(run("as-user"), 1, "Permission denied")

    def test_it_works_with_no_run_folder(self):
        self.assertIn("unstable_ioctls", run("android").text("entries"))
        self.assert_refused(run("android-next"), 0, LEFT)
        self.assertEqual(run("android-next").text("after"), "N\n")

    def test_no_entry_has_an_ordinary_file_written(self):
        self.assertEqual(run("forged").text("after"), "N\n")
        self.assertEqual((run("forged").folder / "victim").read_text(), "precious\n")

    def test_a_planted_one_is_not_used_and_the_switch_still_goes_back(self):
        planted = run("planted")
        self.assertEqual(planted.text("entries").split(), ["/run/gpusnoop:", "/tmp/roots:"])
        self.assertEqual((planted.text("during"), planted.text("after")), ("Y\n", "N\n"))
        (check,) = checks(run("no-journal"))
        self.assertEqual(check["status"], "limited")
        self.assertIn("no safe place", check["detail"])
