"""The kgsl stand-in's truth."""

import dataclasses

RAN, FAULTED, DROPPED = range(3)
# What the stand-in multiplies a batch's work by, for sp:0 and uche:8 on an a6xx.
WEIGHTS = {"sp:0": 1, "uche:8": 2}


@dataclasses.dataclass
class TrueBatch:
    pid: int
    context: int
    timestamp: int
    outcome: int
    preempted: int
    start_ns: int
    end_ns: int
    gpu_ns: int
    units: int


def true_batches(run):
    return [TrueBatch(*map(int, fields)) for fields in run.truth("batch")]


def pair(jobs, batches):
    """For runs in which no process has two contexts."""
    truth = {(batch.pid, batch.timestamp): batch for batch in batches}
    assert sorted(truth) == sorted((job["pid"], job["seqno"]) for job in jobs), (truth.keys(), jobs)
    return [(job, truth[job["pid"], job["seqno"]]) for job in jobs]
