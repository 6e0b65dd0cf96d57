"""Three processes on both slots of real panfrost, against the model's truth."""

from guests import EXACT, G52_COUNTERS, RACING, for_each_run, owner_of, pair_with_truth
from support import Case, report, total_by

JOBS = {"game": 150, "compositor": 100, "inference": 120}


class Invariants:
    """What holds whether or not time is exact."""

    def check_jobs_and_owners(self, run, source):
        records = run.records
        self.assertEqual((run.returncode, records.session["source"]), (0, source))
        self.assertEqual(
            {owner_of(context): context["jobs"] for context in records.contexts},
            total_by(run.true_jobs, lambda job: job.owner, lambda job: 1),
        )
        self.assertEqual(total_by(records.contexts, lambda c: c["comm"], lambda c: c["jobs"]), JOBS)
        for context in records.contexts:
            threaded = context["comm"] == "compositor"
            self.assertEqual(context["name"], context["comm"])
            self.assertEqual(context["thread"], "RenderThread" if threaded else context["comm"])
            self.assertEqual(context["tid"] != context["pid"], threaded)
        self.assertEqual(
            (records.summary["lost_events"], records.summary["incomplete_jobs"]), (0, 0)
        )

    def check_counters_add_up(self, run, source):
        summary = run.records.summary
        self.assert_counters_conserved(run.records.contexts, summary)
        for name, (block, word, _) in G52_COUNTERS.items():
            total = summary["devices"][0]["counters"][name]["total"]
            self.assertEqual(total, sum(run.dumped(block, word)), name)
            self.assertEqual(total, sum(job.count(name) for job in run.true_jobs), name)

    def check_context_bounds(self, run, source):
        for name in G52_COUNTERS:
            truth = total_by(run.true_jobs, lambda job: job.owner, lambda job: job.count(name))
            for context in run.records.contexts:
                share = context["counters"][name]
                self.assertTrue(
                    share["low"] <= truth[owner_of(context)] <= share["high"], (name, share)
                )
                self.assertTrue(share["low"] <= share["value"] <= share["high"], (name, share))
                self.assertEqual(share["method"] == "exact", share["low"] == share["high"])

    def check_job_bounds(self, run, source):
        self.assert_counters_conserved(run.records.jobs, run.records.summary)
        for job, truth in pair_with_truth(run.records.jobs, run.true_jobs):
            self.assertEqual(job["status"], "ok" if source == "bpf" else "ended")
            self.assertTrue(
                job["submit_ns"] <= job["ready_ns"] <= job["dispatch_ns"] <= truth.start_ns, job
            )
            self.assertTrue(job["dispatch_ns"] <= job["start_ns"] <= job["end_ns"], job)
            # One that ends while the interrupt is masked has its end estimated.
            self.assertGreaterEqual(job["end_ns"] + job["gpu_margin_ns"], truth.end_ns, job)
            for name in G52_COUNTERS:
                share = job["counters"][name]
                self.assertTrue(share["low"] <= truth.count(name) <= share["high"], (name, job))

    def check_maps(self, run, source):
        accounts = {str(entry["key"]["driver_id"]): entry["value"] for entry in run.map("contexts")}
        self.assertEqual(
            accounts.keys(), {context["driver_id"] for context in run.records.contexts}
        )
        for context in run.records.contexts:
            account = accounts[context["driver_id"]]
            self.assertEqual(
                [account[field] for field in ("pid", "submitted", "retired", "busy_valid")],
                [context["pid"], context["jobs"], context["jobs"], True],
            )
            # The maps estimate no ends. test_interrupts.py has them equal where there is no need.
            self.assertAlmostEqual(account["busy_ns"], context["gpu_ns"], delta=context["gpu_margin_ns"])
            self.assertEqual(account["comm"], context["comm" if source == "bpf" else "thread"])
        (stats,) = run.map("stats")
        self.assertGreaterEqual(stats["value"]["events"], 3 * sum(JOBS.values()))
        self.assertEqual(stats["value"]["drops"], 0)

    def check_replay(self, run, source):
        self.assertEqual(
            report(run.path("gsnoop"), "--by", "job", "--samples").all, run.records.all
        )


def add_invariants(boots):
    def decorate(case):
        for name, run in (
            ("jobs_and_owners", "stat"),
            ("counters_add_up", "stat"),
            ("context_bounds", "stat"),
            ("maps", "stat"),
            ("job_bounds", "jobs"),
            ("replay", "jobs"),
        ):
            check = getattr(Invariants, f"check_{name}")
            setattr(case, f"test_{name}", for_each_run("contend", run, boots)(check))
        return case

    return decorate


@add_invariants(RACING)
class OnTwoCpus(Case):
    pass


@add_invariants(EXACT)
class WithExactTime(Case):
    @for_each_run("contend", "stat")
    def test_gpu_time_is_within_3_percent(self, run, source):
        self.assert_within(
            total_by(run.records.contexts, lambda c: c["pid"], lambda c: c["gpu_ns"]),
            total_by(run.true_jobs, lambda job: job.pid, lambda job: job.gpu_ns),
            0.03,
        )

    @for_each_run("contend", "stat")
    def test_busy_time_is_the_union_of_the_slots(self, run, source):
        union_ns = covered_ns = 0
        for job in sorted(run.true_jobs, key=lambda job: job.start_ns):
            union_ns += max(0, job.end_ns - max(job.start_ns, covered_ns))
            covered_ns = max(covered_ns, job.end_ns)
        self.assertAlmostEqual(
            run.records.summary["devices"][0]["busy_ns"], union_ns, delta=union_ns / 100
        )

    @for_each_run("contend", "jobs")
    def test_waiting_time_is_within_3_percent(self, run, source):
        pairs = pair_with_truth(run.records.jobs, run.true_jobs)
        self.assert_within(
            total_by(pairs, lambda p: p[1].pid, lambda p: p[0]["start_ns"] - p[0]["submit_ns"]),
            total_by(pairs, lambda p: p[1].pid, lambda p: p[1].start_ns - p[0]["submit_ns"]),
            0.03,
        )

    @for_each_run("contend", "jobs")
    def test_process_bounds(self, run, source):
        for process in report(run.path("gsnoop"), "--by", "process").processes:
            for name in G52_COUNTERS:
                truth = sum(job.count(name) for job in run.true_jobs if job.pid == process["pid"])
                self.assertTrue(
                    process["counters"][name]["low"] <= truth <= process["counters"][name]["high"]
                )
