"""i915: Debian's own module, and the stand-in against its truth."""

import functools
import lzma
import re
from collections import Counter
from pathlib import Path

import guests
import rig
from guests import SOURCES, Run
from support import Case, report, total_by

JITTER_NS = 100_000


def module_of(kernel):
    def add_files(folder):
        root = rig.prepare(kernel).parents[1]
        release = (root.parent / "release").read_text().strip()
        listing = rig.output_of("/sbin/modprobe", "-d", root, "-S", release, "-D", "i915")
        names = []
        for path in dict.fromkeys(re.findall(r"^insmod (\S+)", listing, re.M)):
            data = Path(path).read_bytes()
            names.append(Path(path).name.split(".")[0])
            (folder / f"{names[-1]}.ko").write_bytes(
                lzma.decompress(data) if path.endswith(".xz") else data
            )
        (folder / "order").write_text("\n".join(names) + "\n")

    return add_files


def boot(kernel, *scenarios):
    return guests.declare(
        rig.Boot(kernel, (*scenarios, "i915_module"), True, guests.TOOLS, module_of(kernel))
    )


STAND_IN = boot("6.12", "i915")
BOOTS = (STAND_IN, *map(boot, ("6.1", "newest") * guests.EVERY_KERNEL))
REQUEST_EVENTS = {
    f"i915_request_{name}" for name in ("queue", "add", "retire", "wait_begin", "wait_end")
}


def layout(path):
    """The fields, and the print format without its arguments."""
    text = path.read_text()
    return re.findall(r"field:.*", text), re.search(r'print fmt: ("[^"]*")', text)[1]


class RealModule(Case):
    def test_every_program_attaches(self):
        for guest in BOOTS:
            for source in SOURCES:
                with self.subTest(kernel=guest.kernel, source=source):
                    run = Run(guest, "i915_module", f"attach-{source}")
                    self.assertEqual(run.returncode, 0, run.stderr)
                    self.assertEqual(run.records.session["source"], source)
                    self.assertLessEqual(
                        REQUEST_EVENTS
                        | {"dma_fence_signaled", "dma_fence_enable_signal"}
                        | {"intel_plane_update_arm"},
                        {program.get("tracepoint") for program in run.map("attached")},
                    )
                    device = run.records.summary["devices"][0]
                    self.assertEqual((device["page_flips"], device["context_switches"]), (0, None))
                    # Where the field is not found, the verifier leaves nothing of the program.
                    self.assertEqual("probe_read" in run.text("semaphores"), source == "bpf")

    def test_the_stand_in_has_its_formats(self):
        ours = Run(STAND_IN, "i915", "").folder / "formats"
        self.assertEqual(len(list(ours.iterdir())), 7)
        for guest in BOOTS:
            real = Run(guest, "i915_module", "").folder / "formats"
            for event in ours.iterdir():
                if guest is STAND_IN or event.name in REQUEST_EVENTS:
                    with self.subTest(kernel=guest.kernel, event=event.name):
                        self.assertEqual(layout(event), layout(real / event.name))


@functools.cache
class Mix:
    """One run of the scenario's processes."""

    def __init__(self, kind, source):
        self.kind, self.source = kind, source
        self.run = Run(STAND_IN, "i915", f"{kind}-{source}")
        assert self.run.returncode == 0, self.run.stderr
        trace = self.run.path("out" if source == "text" else "gsnoop")
        self.records = report(trace, "--by", "process")
        self.device = self.records.summary["devices"][0]
        contexts = {row["context"]: int(row["driver_id"] or 0) for row in report(trace).contexts}
        self.jobs = {
            (contexts[job["context"]], job["seqno"]): job
            for job in report(trace, "--by", "job").jobs
        }
        self.true_jobs = {
            (int(context), int(seqno)): (int(pid) or None, engine, int(gpu_ns), int(semaphore))
            for pid, engine, context, seqno, gpu_ns, semaphore in self.run.truth("job")
        }
        self.true_ns = total_by(self.true_jobs.values(), lambda job: job[0], lambda job: job[2])

    def by_process(self, field):
        return {row["pid"]: row[field] for row in self.records.processes if row[field]}


def for_each_mix(*kinds, sources=(*SOURCES, "text")):
    def decorate(check):
        def test(self):
            for kind in kinds or ("stock", "low_level", "guc"):
                for source in sources:
                    if (kind, source) == ("guc", "bpf-tracefs"):
                        continue
                    with self.subTest(kind=kind, source=source):
                        check(self, Mix(kind, source))

        return test

    return decorate


class StandIn(Case):
    @for_each_mix()
    def test_requests_by_process_and_ring(self, mix):
        def engine_shown(engine):
            return "vcs-any" if engine == "vcs1" and mix.kind != "low_level" else engine

        self.assertEqual(len(mix.true_jobs), 94)
        self.assertEqual(
            {key: (job["pid"], job["engine"], job["status"]) for key, job in mix.jobs.items()},
            {key: (job[0], engine_shown(job[1]), "ended") for key, job in mix.true_jobs.items()},
        )
        self.assertEqual(
            {row["comm"] for row in mix.records.processes},
            {"slow", "watcher", "game", "compositor", "lazy", "video", None},
        )

    @for_each_mix()
    def test_waits_are_counted_once_for_the_waiter(self, mix):
        truth = total_by(mix.run.truth("wait"), lambda wait: int(wait[0]), lambda w: int(w[1]))
        self.assertEqual(len(truth), 6)
        self.assert_within(mix.by_process("cpu_wait_ns"), truth, 0.03)

    @for_each_mix()
    def test_every_job_is_what_its_label_says(self, mix):
        for key, job in mix.jobs.items():
            true_ns = mix.true_jobs[key][2]
            self.assertGreaterEqual(job["gpu_ns"], true_ns - JITTER_NS, job)
            if job["timing"] != "upper-bound":
                self.assertEqual((job["timing"], mix.kind), ("inferred", "low_level"))
                self.assertLessEqual(job["gpu_ns"], true_ns + JITTER_NS, job)
            for field in ("ready_ns", "dispatch_ns", "start_ns"):
                self.assertEqual(job[field] is None, mix.kind == "stock")

    @for_each_mix("stock", "guc")
    def test_without_ports_totals_are_upper_bounds(self, mix):
        self.assertEqual(set(mix.by_process("timing").values()), {"upper-bound"})
        for pid, gpu_ns in mix.by_process("gpu_ns").items():
            self.assertGreaterEqual(gpu_ns, mix.true_ns[pid] * 0.98)
        self.assertIn("upper bounds", mix.records.stderr)
        self.assertIsNone(mix.device["context_switches"])
        self.assertEqual({row["context_switches"] for row in mix.records.processes}, {None})

    @for_each_mix("low_level")
    def test_ports_give_true_times(self, mix):
        self.assert_within(mix.by_process("gpu_ns"), mix.true_ns, 0.03)
        timings = total_by(mix.jobs.values(), lambda job: (job["comm"], job["timing"]), bool)
        self.assertEqual((timings["game", "inferred"], timings["compositor", "inferred"]), (30, 20))
        self.assertIn(("lazy", "upper-bound"), timings)

    @for_each_mix("low_level")
    def test_context_switches(self, mix):
        truth = Counter(int(pid) for pid, _ in mix.run.truth("switch"))
        self.assertGreater(truth.total(), 20)
        self.assertEqual(mix.by_process("context_switches"), truth)
        self.assertEqual(mix.device["context_switches_by_engine"], {"rcs0": truth.total()})

    @for_each_mix()
    def test_semaphore_waits_need_btf(self, mix):
        counts = {row["comm"]: row["semaphore_waits"] for row in mix.records.processes}
        expected = (10, 10, 0) if mix.source == "bpf" else (None, None, None)
        self.assertEqual((mix.device["semaphore_waits"], counts["game"], counts["lazy"]), expected)

    @for_each_mix()
    def test_page_flips(self, mix):
        self.assertEqual(mix.device["page_flips"], 6)
        self.assertEqual(mix.device["page_flips_by_plane"], {"plane 1A": 4, "primary B": 2})

    @for_each_mix(sources=SOURCES)
    def test_the_pmu(self, mix):
        for engine in ("rcs0", "vcs0", "vcs1"):
            jobs = [job for job in mix.true_jobs.values() if job[1] == engine]
            truth = total_by(jobs, lambda job: job[0], lambda job: job[2])
            self.assertEqual(mix.device["counters"][f"{engine}-busy"]["total"], sum(truth.values()))
            for row in mix.records.processes:
                share, true_ns = row["counters"][f"{engine}-busy"], truth.get(row["pid"], 0)
                self.assertLessEqual(share["low"], true_ns + JITTER_NS)
                self.assertGreaterEqual(share["high"], true_ns - JITTER_NS)
        self.assert_counters_conserved(mix.records.processes, mix.records.summary)

    @for_each_mix(sources=SOURCES)
    def test_the_accounts(self, mix):
        self.assertEqual(
            {
                entry["value"]["pid"]: [entry["value"][n] for n in ("submitted", "retired")]
                for entry in mix.run.map("contexts")
            },
            {
                pid: [jobs, jobs]
                for pid, jobs in Counter(job[0] for job in mix.true_jobs.values()).items()
                if pid
            },
        )

    def test_what_people_see(self):
        table = Run(STAND_IN, "i915", "table").stdout
        self.assertIn("Page flips: 6 (4 on plane 1A, 2 on primary B)", table)
        self.assertIn("Semaphore waits: 10 (10 on rcs0)", table)
        doctor = " ".join(Run(STAND_IN, "i915", "doctor").stdout.split())
        self.assertIn("CONFIG_DRM_I915_LOW_LEVEL_TRACEPOINTS", doctor)
        self.assertIn("semaphore_waits", doctor)
