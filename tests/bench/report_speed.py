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


def measure(path, events):
    """Seconds, and peak resident MiB as GNU time gives it."""
    started = time.perf_counter()
    command = ["/usr/bin/time", "-f", "%M", BUILD / "gpusnoop", "report", path, "--format", "jsonl"]
    result = subprocess.run(command, check=True, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert sum(record.get("jobs", 0) for record in records) == events // 3
    return seconds, int(result.stderr) / 1024


def main():
    met = True
    print("| Input | Events | Events a second | Peak memory |\n|---|---|---|---|")
    for kind, target in TARGETS_PER_SECOND.items():
        for events in (1_000_000, 10_000_000):
            with tempfile.NamedTemporaryFile() as file:
                subprocess.run([BUILD / "synthesize", kind, str(events)], check=True, stdout=file)
                seconds, mib = sorted(measure(file.name, events) for _ in range(RUNS))[RUNS // 2]
            print(
                f"| {kind} | {events // 10**6} million | {events / seconds / 1e6:.1f} million | {mib:.1f} MiB |"
            )
            met &= events / seconds >= target and mib < TARGET_MIB
    return 0 if met else 1


sys.exit(main())
