"""The guest that has the kbase stand-in, and that stand-in's truth."""

import dataclasses

import guests
import rig

BOOT = guests.declare(
    rig.Boot("6.1", ("kbase_jm", "kbase_csf"), True, (*guests.TOOLS, rig.BUILD / "mali_workload"))
)
NEVER_RAN, DONE, TERMINATED = 0, 1, 4


@dataclasses.dataclass
class TrueRun:
    """One stretch of an atom, or of a CSF group, on a slot."""

    pid: int
    context: int
    number: int
    slot: int
    start_ns: int
    end_ns: int
    rate: int

    @property
    def gpu_ns(self):
        return self.end_ns - self.start_ns


def true_runs(run):
    return [TrueRun(*map(int, fields)) for fields in run.truth("run")]


def true_statuses(run):
    """By pid, atom number and slot."""
    atoms = [tuple(map(int, fields)) for fields in run.truth("atom")]
    return {(pid, number, slot): status for pid, _, number, slot, status in atoms}


def union_ns(runs):
    total = reached = 0
    for run in sorted(runs, key=lambda run: run.start_ns):
        total += max(0, run.end_ns - max(run.start_ns, reached))
        reached = max(reached, run.end_ns)
    return total
