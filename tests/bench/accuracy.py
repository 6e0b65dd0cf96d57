"""The tables of docs/attribution.md. Exits 1 if a bound fails, or a mix misses its target."""

import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS), str(TESTS / "vm")]

import rig  # noqa: E402
from guests import G52_COUNTERS  # noqa: E402
from mixes import Mix, worst_error  # noqa: E402

GUEST = rig.Boot("6.12", ("accuracy",))
SEEDS = (1, 2, 3)
SHARED, OWN = "L2_EXT_READ_BEATS", "FRAG_ACTIVE"
TARGET = 0.03
# The mixes of scenarios/mixes.sh, and whether the target applies.
MIXES = {
    "alone": ("One context alone", True),
    "steady": ("Steady rates", True),
    "noisy": ("Noisy rates that halve in mid-run", True),
    "frames": ("Noisy, at 60 Hz", True),
    "clocked": ("Noisy, and the clock changes", True),
    "reversed": ("Noisy, the long jobs counting fastest", False),
    "sixteen": ("16 contexts", False),
    "interfering": ("Overlap changes the rates", False),
    "tiny": ("20 µs jobs", False),
    "lossy": ("Lost events", False),
    "lockstep": ("Lockstep: both slots always full", False),
    "lockstep_frames": ("Lockstep: equal jobs at each frame", False),
}


def error_over(runs, measure, truth):
    return max(worst_error(measure(run), truth(run)) for run in runs)


def counter_error(runs, method, name):
    return error_over(runs, lambda run: method(run, name), lambda run: run.true_counts(name))


def time_error(runs, method):
    return error_over(runs, method, lambda run: run.true_total(lambda job: job.gpu_ns))


def percent(error):
    return f"{error:.1%}" if error < 0.1 else f"{error:.0%}"


def print_table(heads, rows):
    for cells in (heads, ["---"] * len(heads), *rows):
        print("|", " | ".join(cells), "|")
    print()


def main():
    counter_rows, time_rows, met = [], [], True
    for mix, (title, has_target) in MIXES.items():
        runs = [Mix(GUEST, "accuracy", f"{mix}-{seed}") for seed in SEEDS]
        errors = [
            counter_error(runs, method, name)
            for name in (SHARED, OWN)
            for method in (Mix.counts, Mix.counts_by_time)
        ]
        methods = {method for run in runs for method in run.counts(SHARED, "method").values()}
        bounded = not any(run.outside_bounds(name) for run in runs for name in G52_COUNTERS)
        counter_rows.append(
            [title, ", ".join(sorted(methods)), *map(percent, errors), "yes" if bounded else "NO"]
        )
        timings = (Mix.gpu_ns, Mix.done_minus_run_ns, Mix.fdinfo_ns)
        time_rows.append([title, *(percent(time_error(runs, method)) for method in timings)])
        met &= bounded and (not has_target or max(errors[::2]) <= TARGET)
    print_table(
        ["Mix", "`method`", "Both engines", "by time", "One engine", "by time", "Bounds hold"],
        counter_rows,
    )
    print_table(["Mix", "`gpu_ns`", "Done minus run", "fdinfo"], time_rows)
    return 0 if met else 1


sys.exit(main())
