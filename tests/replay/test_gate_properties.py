"""Damage that can be told never turns a failing gate into a passing one."""

import random
import re

from capture_writer import Capture
from support import FIXTURES, Case, gpusnoop, report
from traces import Trace

CUTS = 25
EVENT = re.compile(rb" \d+\.\d+: +(\w+): ")
FIELDS = ("jobs", "gpu_ns", "latency_ns.max", "latency_ns.p50", "queue_ns.max", "gap_ns.max")


def adreno_text():
    trace, task = Trace(), ("game", 10, 10)
    for stamp in range(1, 21):
        at_us, length_us = 10_000 * stamp + 3000 * (stamp > 18), 5000 if stamp == 19 else 2000
        ticks = 7 * 10**9 + (at_us + 200) * 192 // 10
        job = f"ctx=12 ctx_prio=8 ts={stamp}"
        trace.event(at_us, "adreno_cmdbatch_queued", f"{job} queued=1 flags=none", task)
        trace.event(
            at_us + 200,
            "adreno_cmdbatch_submitted",
            f"{job} inflight=1 flags=none ticks={ticks} time={100 + (at_us + 200) / 1e6:.6f} "
            "rb_id=2 r/w=0/0, q_inflight=1 dq_id=-1",
        )
        trace.event(
            at_us + 400 + length_us,
            "adreno_cmdbatch_retired",
            f"{job} inflight=0 recovery=none flags=none start={ticks + 96} "
            f"retire={ticks + 96 + length_us * 192 // 10} rb_id=2, r/w=0/0, q_inflight=0",
        )
    return bytes(trace)


TEXTS = {
    "6.12": (FIXTURES / "linux-6.12.txt").read_bytes(),
    "7.3": (FIXTURES / "linux-7.3.txt").read_bytes(),
    "kgsl": adreno_text(),
}


def failing_gates(source):
    """Each has its threshold a little below the largest value that any process has."""
    records = report(source, "--by", "process")
    gates = [f"devices.0.busy_ns>{int(0.95 * records.summary['devices'][0]['busy_ns'])}ns"]
    for field in FIELDS:
        name, _, member = field.partition(".")
        most = max((row[name][member] if member else row[name]) or 0 for row in records.processes)
        gates.append(f"type=process {field}>{int(0.95 * most)}{'ns' * ('_ns' in name)}")
    slowest = max(job["latency_ns"] or 0 for job in report(source, "--by", "job").jobs)
    return [*gates, f"type=job latency_ns>{int(0.95 * slowest)}ns"]


class Properties(Case):
    def assert_all_fail(self, source, gates):
        options = [word for gate in gates for word in ("--fail-if", gate)]
        result = gpusnoop("report", "-", *options, stdin=source)
        self.assertIn(result.returncode, (1, 3), result.stderr)
        if result.returncode == 3 and "--fail-if cannot pass" not in result.stderr:
            for gate in gates:
                self.assertIn(f"'{gate}' fails", result.stderr)

    def gates_of(self, source):
        gates = failing_gates(source)
        self.assertEqual(report(source).summary["flaws"], [])
        self.assert_all_fail(source, gates)
        return gates

    def test_text_without_any_one_kind_of_event(self):
        for name, text in TEXTS.items():
            gates = self.gates_of(text)
            kinds = sorted(set(EVENT.findall(text)))
            self.assertGreaterEqual(len(kinds), 3)
            for kind in kinds:
                with self.subTest(text=name, without=kind):
                    lines = text.splitlines(keepends=True)
                    kept = [line for line in lines if EVENT.findall(line) != [kind]]
                    self.assert_all_fail(b"".join(kept), gates)

    def test_text_cut_inside_any_event(self):
        """In a task's name or a line's last value, a cut looks like the end of a shorter trace."""
        for name, text in TEXTS.items():
            gates = self.gates_of(text)
            places = [
                place
                for event in EVENT.finditer(text)
                for place in range(event.start(), text.rindex(b"=", 0, text.index(b"\n", event.end())))
            ]
            for place in random.Random(1).sample(places, CUTS):
                with self.subTest(text=name, cut=text[place - 60 : place]):
                    self.assert_all_fail(text[:place], gates)

    def test_a_capture_cut_anywhere(self):
        whole = (FIXTURES / "version1.gsnoop").read_bytes()
        gates = self.gates_of(whole)
        for place in [len(whole) - 1, *random.Random(2).sample(range(len(whole)), 2 * CUTS)]:
            with self.subTest(place):
                self.assert_all_fail(whole[:place], gates)

    def test_a_capture_without_any_one_kind_of_event(self):
        capture, path = Capture(), self.scratch() / "capture"
        for number in range(20):
            capture.job(10_000 * number, 10, 5000 if number == 17 else 2000, wait_us=500)
        inputs = capture.inputs
        gates = self.gates_of(capture.save(path).read_bytes())
        for kind in sorted({body[0] for _, _, body in inputs}):
            with self.subTest(kind):
                capture.inputs = [item for item in inputs if item[2][0] != kind]
                self.assert_all_fail(capture.save(path).read_bytes(), gates)

    def test_a_regression_survives_damage_to_the_new_run(self):
        old, new = self.scratch() / "old", self.scratch() / "new"
        runs = [Trace(), Trace()]
        for number in range(20):
            for trace, length_us in zip(runs, (1000, 1500)):
                trace.whole_job(2000 * number, (11, number + 1), length_us)
        old.write_bytes(bytes(runs[0]))
        text = bytes(runs[1])
        damaged = [text[: event.end() + 3] for event in EVENT.finditer(text)][::7] + [
            b"".join(line for line in text.splitlines(True) if EVENT.findall(line) != [kind])
            for kind in sorted(set(EVENT.findall(text)))
        ]
        for number, source in enumerate([text, *damaged]):
            with self.subTest(number):
                new.write_bytes(source)
                result = gpusnoop("diff", old, new, "--fail-if", "gpu_ns>+5%")
                self.assertIn(result.returncode, (1, 3), result.stderr)
