"""Sets a run of scenarios/mixes.sh beside the model's truth."""

import bisect
import functools

from guests import G52_COUNTERS, Run
from support import ENGINES, report, total_by


def worst_error(measured, truth):
    """Of any process that has some."""
    return max(abs(measured.get(pid, 0) / value - 1) for pid, value in truth.items() if value)


class Mix(Run):
    """Each method that compares gives totals by pid."""

    @functools.cached_property
    def by_process(self):
        return report(self.path("gsnoop"), "--by", "process")

    @functools.cached_property
    def by_job(self):
        return report(self.path("gsnoop"), "--by", "job", "--samples")

    @property
    def timed_jobs(self):
        return [job for job in self.by_job.jobs if job["gpu_ns"]]

    def true_total(self, value):
        return total_by(self.true_jobs, lambda job: job.pid, value)

    def true_counts(self, name):
        return self.true_total(lambda job: job.count(name))

    def counts(self, name, field="value"):
        return {row["pid"]: row["counters"][name][field] for row in self.by_process.processes}

    def outside_bounds(self, name):
        low, high = self.counts(name, "low"), self.counts(name, "high")
        return [
            pid
            for pid, truth in self.true_counts(name).items()
            if truth < low[pid] or (high[pid] is not None and truth > high[pid])
        ]

    def counts_by_time(self, name):
        """Each sample split by time alone, among the engines that can drive the counter."""
        engines = [ENGINES[slot] for slot in G52_COUNTERS[name][2]]
        samples = self.by_job.samples
        ends = [sample["end_ns"] for sample in samples]
        claims = [[] for _ in samples]
        for job in self.timed_jobs:
            at = bisect.bisect_right(ends, job["start_ns"])
            while job["engine"] in engines and at < len(ends):
                ns = min(job["end_ns"], ends[at]) - max(job["start_ns"], samples[at]["start_ns"])
                if ns <= 0:
                    break
                claims[at].append((job["pid"], ns))
                at += 1
        parts = [
            (pid, sample["counters"][name] * ns / sum(ns for _, ns in shares))
            for sample, shares in zip(samples, claims)
            for pid, ns in shares
        ]
        return total_by(parts, lambda part: part[0], lambda part: part[1])

    def gpu_ns(self):
        return {row["pid"]: row["gpu_ns"] for row in self.by_process.processes}

    def done_minus_run_ns(self):
        return total_by(
            self.timed_jobs, lambda job: job["pid"], lambda job: job["end_ns"] - job["dispatch_ns"]
        )

    def fdinfo_ns(self):
        lines = [line.split() for line in self.stdout.splitlines()]
        return total_by(lines, lambda words: int(words[0]), lambda words: int(words[2]))
