"""Sets a run of scenarios/mixes.sh beside the model's truth."""

import bisect
import dataclasses
import functools

from guests import G52_COUNTERS, Run
from support import ENGINES, report, total_by

LEAST_COVERAGE, WIDEST_EASY_MARGIN, WORST_FITTED_ERROR = 0.95, 0.1, 0.25


def worst_error(measured, truth):
    """Of any process that has some."""
    return max(abs(measured.get(pid, 0) / value - 1) for pid, value in truth.items() if value)


@dataclasses.dataclass
class Figure:
    """What a record says, and what was so."""

    name: str
    pid: int
    truth: int
    value: int
    margin: int
    low: int = 0
    high: int = None
    method: str = None

    @property
    def is_covered(self):
        """A null margin covers nothing."""
        return self.margin is not None and abs(self.value - self.truth) <= self.margin

    @property
    def is_bounded(self):
        return self.low <= self.truth and (self.high is None or self.truth <= self.high)

    @property
    def width(self):
        return float("inf") if self.margin is None else self.margin / max(self.value, 1)

    @property
    def error(self):
        return abs(self.value - self.truth) / max(self.truth, 1)


def estimated(figures):
    return [figure for figure in figures if figure.method != "exact"]


def coverage(figures):
    """Exact figures would flatter it, so they count only where there are no others."""
    figures = estimated(figures) or figures
    return sum(figure.is_covered for figure in figures) / len(figures)


def true_sum(row, jobs, value):
    """A process has a context for each slot. A window may hold only some of them."""
    return sum(
        value(job)
        for job in jobs
        if job.pid == row["pid"] and (row["type"] == "process" or job.owner[1] in row["engines"])
    )


def count_figures(rows, until_end, until_start=()):
    """Leaves out the counters that a row's engine cannot drive, which are rightly 0."""
    figures = []
    for row in rows:
        for name in G52_COUNTERS:
            end, start = (
                true_sum(row, jobs, lambda job: job.count(name)) for jobs in (until_end, until_start)
            )
            if end > start or row["counters"][name]["value"]:
                figures.append(Figure(name, row["pid"], end - start, **row["counters"][name]))
    return figures


class Mix(Run):
    """Each method that compares gives totals by pid."""

    @functools.cached_property
    def by_process(self):
        return report(self.path("gsnoop"), "--by", "process")

    @functools.cached_property
    def by_job(self):
        return report(self.path("gsnoop"), "--by", "job", "--samples")

    def rows(self, *options):
        """Those of the processes and of their contexts."""
        processes = report(self.path("gsnoop"), "--by", "process", *options).processes
        contexts = report(self.path("gsnoop"), "--by", "context", *options).contexts
        return [row for row in processes + contexts if row["pid"] and row["engines"]]

    @functools.cached_property
    def whole_rows(self):
        return self.rows()

    @functools.cached_property
    def figures(self):
        return count_figures(self.whole_rows, self.true_jobs)

    def true_jobs_until(self, time_ns, *running_units):
        """Takes a line of the model's progress at each dump."""
        return [
            job
            if job.end_ns <= time_ns
            else dataclasses.replace(job, end_ns=time_ns, units=running_units[job.slot])
            for job in self.true_jobs
            if job.start_ns <= time_ns
        ]

    def window_figures(self, start_part, samples):
        """Of that many samples, from that part of the way through the jobs."""
        first_ns, last_ns = self.true_jobs[0].start_ns, self.true_jobs[-1].end_ns
        dumps = [[*map(int, fields)] for fields in self.truth("progress")]
        dumps = [dump for dump in dumps if dump[0] >= first_ns + start_part * (last_ns - first_ns)]
        start, end = dumps[0], dumps[min(samples, len(dumps) - 1)]
        rows = self.rows("--since", f"@{start[0] / 1e9:.9f}", "--until", f"@{end[0] / 1e9:.9f}")
        return count_figures(rows, self.true_jobs_until(*end), self.true_jobs_until(*start))

    @property
    def time_figures(self):
        return [
            Figure(
                "gpu_ns",
                row["pid"],
                true_sum(row, self.true_jobs, lambda job: job.gpu_ns),
                row["gpu_ns"],
                row["gpu_margin_ns"],
            )
            for row in self.whole_rows
        ]

    @property
    def timed_jobs(self):
        return [job for job in self.by_job.jobs if job["gpu_ns"]]

    def true_total(self, value):
        return total_by(self.true_jobs, lambda job: job.pid, value)

    def true_counts(self, name):
        return self.true_total(lambda job: job.count(name))

    def counts(self, name, field="value"):
        return {row["pid"]: row["counters"][name][field] for row in self.by_process.processes}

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
