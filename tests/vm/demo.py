"""Boots the rig, runs three contending workloads under gpusnoop and prints what it said."""

import sys

import rig

boot = rig.Boot("6.12", ("demo",))
print("Booting Linux 6.12 with the real panfrost driver on a model of a Mali-G52...", flush=True)
rig.run(boot)
results = boot.results / "demo"
print("\n$ gpusnoop stat -e default --unlock -- contend")
print((results / "demo.err").read_text() + (results / "demo.out").read_text(), end="")
sys.exit(int((results / "demo.status").read_text()))
