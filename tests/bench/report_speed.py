"""How fast `report` reads, and in how much memory. Exits 1 if a target is missed."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(os.environ["GPUSNOOP_BUILD"])
TARGETS_PER_SECOND = {"capture": 2_000_000, "text": 500_000}
TARGET_MIB = 64
RUNS = 3
COUNTED_S = 30


def measure(path, *options):
    """Seconds, then CPU seconds and peak resident MiB as GNU time gives them, then the jobs."""
    started = time.perf_counter()
    command = [BUILD / "gpusnoop", "report", path, "--format", "jsonl", *options]
    timed = ["/usr/bin/time", "-f", "%U %S %M", *command]
    result = subprocess.run(timed, check=True, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    jobs = sum(json.loads(line).get("jobs", 0) for line in result.stdout.splitlines())
    user_s, system_s, kib = map(float, result.stderr.split())
    return seconds, user_s + system_s, kib / 1024, jobs


def median_run(synthesis, *options):
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run([BUILD / "synthesize", *map(str, synthesis)], check=True, stdout=file)
        return sorted(measure(file.name, *options) for _ in range(RUNS))[RUNS // 2]


def measure_counters():
    met = True
    print("\n| Contexts | `-e` | Seconds of trace a CPU second | Peak memory |\n|---|---|---|---|")
    for contexts in (16, 1000):
        for counters in ("default", "all"):
            _, seconds, mib, _ = median_run(("counters", COUNTED_S, contexts), "-e", counters)
            print(f"| {contexts} | `{counters}` | {COUNTED_S / seconds:.0f} | {mib:.0f} MiB |")
            met &= seconds < COUNTED_S and mib < TARGET_MIB
    return met


def main():
    met = True
    print("| Input | Events | Events a second | Peak memory |\n|---|---|---|---|")
    for kind, target in TARGETS_PER_SECOND.items():
        for events in (1_000_000, 10_000_000):
            seconds, _, mib, jobs = median_run((kind, events))
            assert jobs == events // 3
            print(
                f"| {kind} | {events // 10**6} million | {events / seconds / 1e6:.1f} million | {mib:.1f} MiB |"
            )
            met &= events / seconds >= target and mib < TARGET_MIB
    return 0 if measure_counters() and met else 1


sys.exit(main())
