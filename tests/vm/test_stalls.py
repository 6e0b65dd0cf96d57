"""BPF programs that are held up while the other CPU goes on, on real panfrost."""

import guests
import rig
import test_contention
from support import Case, total_by

BOOTS = {"6.1": guests.declare(rig.Boot("6.1", ("stalls",), False, guests.TOOLS))}


class Stalls(Case):
    def check_nothing_changes(self, run, source):
        self.assertGreater(int(run.text("stalls")), 8)
        test_contention.Invariants.check_jobs_and_owners(self, run, source)
        test_contention.Invariants.check_maps(self, run, source)
        # A stall in a hand-over must not cut off time that the job had on the hardware.
        truth = total_by(run.true_jobs, lambda job: job.owner, lambda job: job.gpu_ns)
        for context in run.records.contexts:
            highest_ns = context["gpu_ns"] + context["gpu_margin_ns"]
            self.assertGreaterEqual(highest_ns, truth[guests.owner_of(context)], context)

    @guests.for_each_run("stalls", "reserve", BOOTS)
    def test_a_late_event_keeps_its_time(self, run, source):
        self.check_nothing_changes(run, source)

    @guests.for_each_run("stalls", "submit", BOOTS)
    def test_so_do_those_behind_it_in_the_ring(self, run, source):
        self.check_nothing_changes(run, source)

    @guests.for_each_run("stalls", "clock", BOOTS)
    def test_a_stale_count_of_the_jobs_ahead_leaves_no_job_untimed(self, run, source):
        self.assertEqual(sum(context["untimed_jobs"] for context in run.records.contexts), 0)
        self.check_nothing_changes(run, source)

    @guests.for_each_run("stalls", "long", BOOTS)
    def test_one_that_is_too_late_to_wait_for_is_counted_as_lost(self, run, source):
        self.assertEqual((run.returncode, int(run.text("stalls"))), (0, 1))
        self.assertEqual(run.map("stats")[0]["value"]["drops"], 0)
        self.assertEqual(run.records.summary["lost_events"], 1)
        self.assertEqual(sum(c["jobs"] for c in run.records.contexts), len(run.true_jobs))
