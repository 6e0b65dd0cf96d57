"""kbase's counters, on the stand-in for its node; and that stand-in against the real driver."""

import csv
import itertools
import json
import re
import shutil
import struct
from collections import Counter

import guests
import rig
from guests import Run
from support import REFERENCE_DATA, Case, gpusnoop, needs_reference_data, report

RECORDINGS = REFERENCE_DATA / "kbase-dummy-model"
KINSTR_RECORDINGS = ("r44p1-jm/kinstr", "r50p0-jm/kinstr", "r50p0-csf/kinstr")
# The table, the interface to be used, the cores' bits, the L2 slices and the bus's bytes.
GPUS = {
    "T60x": ("Mali-T60x", "vinstr", (0, 1, 2, 3), 1, 8),
    "T86x": ("Mali-T86x", "vinstr", (0, 1, 2, 3), 1, 16),
    "G52": ("Mali-G52", "vinstr", (0, 2), 1, 8),
    "G78": ("Mali-G78", "kinstr_prfcnt", (0, 1, 3), 2, 8),
    "G610": ("Mali-G710", "vinstr", (0, 2, 16, 18), 4, 16),
    "G715": ("Mali-G715", "kinstr_prfcnt", (0, 2, 4), 1, 8),
    "G720": ("Mali-G720", "kinstr_prfcnt", (0, 1), 1, 8),
    "G725": ("Mali-G725", "kinstr_prfcnt", (0, 1), 1, 8),
    "G1-Ultra": ("Mali G1", "kinstr_prfcnt", (0, 2), 1, 32),
}


def add_setup_requests(folder):
    for request in RECORDINGS.glob("*/kinstr/setup-request*.bin"):
        (folder / request.parts[-3]).mkdir(exist_ok=True)
        shutil.copy(request, folder / request.parts[-3])


GUEST = guests.declare(
    rig.Boot(
        "6.1",
        ("kbase_counters", *["kbase_buffers"] * REFERENCE_DATA.is_dir()),
        True,
        (rig.BUILD / "mali_workload", rig.BUILD / "kbase_buffers_workload"),
        add_setup_requests,
    )
)


def run(name):
    return Run(GUEST, "kbase_counters", name)


def replay(name, *options):
    assert run(name).returncode == 0, run(name).stderr
    return report(run(name).path("gsnoop"), *options)


def node_said(name, kind):
    lines = [line.split() for line in run(name).text("counted").splitlines()]
    return [words[1:] for words in lines if words[0] == kind]


def counted(name, block, index):
    """For each instance."""
    return [int(words[1 + index]) for words in node_said(name, "counted") if words[0] == block]


def listed(name, kind):
    records = map(json.loads, run(f"{name}-list").stdout.splitlines())
    return [record for record in records if record["type"] == kind]


def device_of(records):
    return records.summary["devices"][0]


def totals(records):
    return {name: counter["total"] for name, counter in device_of(records)["counters"].items()}


def by_instance(records, name):
    return [sum(values) for values in zip(*(s["counters"][name] for s in records.samples))]


def arms_table(name):
    with (REFERENCE_DATA / "counters" / name).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


class Tables(Case):
    def test_each_release_is_read_through_an_interface_that_works_there(self):
        for gpu, (_, interface, _, _, _) in GPUS.items():
            with self.subTest(gpu=gpu):
                self.assertEqual(replay(gpu).session["devices"][0]["model"], f"Mali-{gpu}")
                self.assertEqual(node_said(gpu, "interface"), [[interface]])
                self.assertEqual(node_said(gpu, "misuses"), [["0"]])

    def test_absent_cores_are_skipped_and_gpu_active_moves(self):
        for gpu, (table, _, cores, slices, _) in GPUS.items():
            with self.subTest(gpu=gpu):
                records = replay(gpu, "--per-core")
                csf = re.search(r"G7\d\d|G1", table)
                self.assertEqual(by_instance(records, "GPU_ACTIVE"), [1001004 if csf else 1001006])
                self.assertEqual(
                    by_instance(records, "FRAG_ACTIVE"), [1011004 + 1000 * core for core in cores]
                )
                self.assertEqual(len(by_instance(records, "L2_EXT_READ_BEATS")), slices)

    def test_the_default_set_gives_bytes_by_the_width_of_the_bus(self):
        for gpu, (_, _, _, _, bus_bytes) in GPUS.items():
            with self.subTest(gpu=gpu):
                records = replay(gpu, "-e", "default")
                self.assertEqual(
                    records.session["metrics"],
                    [metric["name"] for metric in listed(gpu, "metric") if metric["set"]],
                )
                self.assertEqual(
                    device_of(records)["metrics"]["read_bytes"],
                    bus_bytes * totals(records)["L2_EXT_READ_BEATS"],
                )

    def test_a_capture_holds_only_what_was_asked_for(self):
        self.assertEqual(replay("default").session["metrics"][0], "fragment_share")
        other = replay("default", "-e", "MaliExtBusWrBy")
        self.assertEqual(other.session["counters"], ["L2_EXT_WRITE_BEATS"])
        refused = gpusnoop("report", run("default").path("gsnoop"), "-e", "cycles_per_pixel")
        self.assert_refused(refused, 2, "was not recorded")

    @needs_reference_data
    def test_every_counter_is_the_value_that_arm_says(self):
        layout = arms_table("mali-layout.tsv")
        for gpu, (table, *_) in GPUS.items():
            records, seen = replay(gpu, "--per-core"), set()
            for row in (row for row in layout if row["table"] == table and int(row["index"]) >= 4):
                name = row["name"] + ("_2" if row["name"] in seen else "")
                seen.add(name)
                values = counted(gpu, row["block"], int(row["index"]))
                expected = [value << int(row["shift"]) for value in values]
                self.assertEqual(by_instance(records, name), expected, (gpu, name))
            self.assertEqual(seen, {counter["name"] for counter in listed(gpu, "counter")})

    @needs_reference_data
    def test_arms_metrics_come_out_as_by_arms_formulas(self):
        for gpu, (table, _, cores, slices, bus_bytes) in GPUS.items():
            rows = [r for r in arms_table("mali-metrics.tsv") if table in r["tables"].split(",")]
            rows = {row["metric"]: row for row in rows}
            names = [m["name"] for m in listed(gpu, "metric") if m["name"].startswith("Mali")]
            self.assertEqual(len(names) > 70, bool(rows), gpu)
            records = replay(gpu, "-e", ",".join(["all", *names]))
            known = {
                "MALI_CONFIG_EXT_BUS_BYTE_SIZE": bus_bytes,
                "MALI_CONFIG_L2_CACHE_COUNT": slices,
                "MALI_CONFIG_SHADER_CORE_COUNT": len(cores),
                "MALI_CONFIG_TIME_SPAN": records.summary["duration_ns"] / 1e9,
                **totals(records),
            }
            for name in names:
                expected = by_formula(name, rows, known)
                measured = device_of(records)["metrics"][name]
                with self.subTest(gpu=gpu, name=name):
                    if measured is None:
                        self.assertTrue(expected < 0 or " - " in divisor_of(gpu, name))
                    else:
                        self.assertAlmostEqual(measured, expected, delta=expected * 1e-9)


def divisor_of(gpu, name):
    """The injected values make some differences negative, and a ratio over one is null."""
    (formula,) = [metric["formula"] for metric in listed(gpu, "metric") if metric["name"] == name]
    return formula.partition(" / (")[2]


def by_formula(name, rows, known):
    if name in known:
        return known[name]
    row = rows[name]
    if row["counter"]:
        return next(known[n] for n in (row["counter"], *row["aliases"].split(",")) if n in known)
    inputs = {n: by_formula(n, rows, known) for n in re.findall(r"(?i)mali\w+", row["formula"])}
    return eval(row["formula"], {"__builtins__": {"max": max, "min": min}}, inputs)


class Interfaces(Case):
    def enabled(self, name):
        return {block: int(mask, 16) for block, mask in node_said(name, "enabled")}

    def test_only_what_is_asked_for_is_enabled(self):
        self.assertEqual(
            self.enabled("few-kinstr"),
            {"frontend": 1 << 6, "tiler": 0, "memory": 1 << 32, "shader": 1 << 4 | 1 << 26},
        )
        # vinstr enables four at a time, and the first four are the header.
        self.assertEqual(
            self.enabled("few-vinstr"),
            {"frontend": 0xFF, "tiler": 0, "memory": 0xF0000000F, "shader": 0xF0000FF},
        )

    def assert_reported_as_too_low(self, records):
        self.assertGreater(device_of(records)["counters_unread_ns"], 0)
        self.assertIn("too low", records.stderr)

    def test_vinstr_saturates_where_kinstr_does_not(self):
        wide, narrow = replay("flood-kinstr"), replay("flood-vinstr")
        self.assertEqual(totals(wide), {"JS0_ACTIVE": 2 * 0xF0000000})
        self.assertEqual(device_of(wide)["counters_unread_ns"], 0)
        self.assertEqual(totals(narrow), {"JS0_ACTIVE": 0xFFFFFFFF})
        self.assert_reported_as_too_low(narrow)

    def test_a_bad_sample_is_reported_and_counting_goes_on(self):
        for name in ("unfetched-vinstr", "unfetched-kinstr", "flagged", "protected"):
            with self.subTest(name=name):
                records = replay(name)
                self.assert_reported_as_too_low(records)
                self.assertEqual(totals(records), {"JS0_ACTIVE": 1001010})
                self.assertEqual(node_said(name, "misuses"), [["0"]])

    def test_a_node_that_cannot_be_opened_has_timing_and_no_counters(self):
        (device,) = listed("denied", "device")
        self.assertEqual((device["model"], device["engines"]), ("Mali-G610", ["gpu"]))
        self.assertEqual(listed("denied", "counter"), [])
        self.assert_refused(run("denied-counters"), 1, "/dev/mali0", "SELinux")
        self.assertEqual(run("denied-timing").records.session["devices"][0]["driver"], "kbase")

    def test_an_unknown_gpu_has_no_counters(self):
        self.assert_refused(run("unknown"), 1, "no counter table", "0x9777")


class Contention(Case):
    """With the two clocks 20 ms apart and drifting, and on CSF with intervals that come late."""

    NAMES = ("contend-vinstr", "contend-kinstr", "contend-csf")

    # What the stand-in's two cores and one slice count for a unit of work.
    WEIGHTS = {"L2_EXT_READ_BEATS": 2, "FRAG_ACTIVE": 11}

    def true_counts(self, name, counter, start_ns=0, end_ns=2**63):
        """By process."""
        counts = Counter()
        for words in run(name).truth("run"):
            pid, _, _, slot, first_ns, last_ns, rate = map(int, words)
            drives = counter != "FRAG_ACTIVE" or slot == 0 or name == "contend-csf"
            ns = max(0, min(last_ns, end_ns) - max(first_ns, start_ns))
            counts[pid] += drives * self.WEIGHTS[counter] * rate * ns / 1000
        return counts

    def test_a_sample_holds_the_work_between_its_own_times(self):
        for name in self.NAMES:
            samples = replay(name, "--samples", "-e", "L2_EXT_READ_BEATS").samples
            self.assertGreater(len(samples), 100)
            for sample in samples:
                ((counter, count),) = sample["counters"].items()
                truth = self.true_counts(name, counter, sample["start_ns"], sample["end_ns"])
                # 20 us of all three at once. Going by the time of the request is up to 200 us out.
                self.assertAlmostEqual(count, sum(truth.values()), delta=800, msg=name)

    def test_every_count_is_read_and_given_out_once(self):
        for name in self.NAMES:
            with self.subTest(name=name):
                records = replay(name, "--samples")
                self.assert_counters_conserved(records.contexts, records.summary)
                beats = device_of(records)["counters"]["L2_EXT_READ_BEATS"]
                self.assertEqual([beats["total"]], counted(name, "memory", 32))
                self.assertLess(beats["unattributed"], beats["total"] / 100)
                self.assertEqual(
                    [sample["start_ns"] for sample in records.samples[1:]],
                    [sample["end_ns"] for sample in records.samples[:-1]],
                )

    def test_the_bounds_hold_the_truth_and_the_estimate_is_near_it(self):
        for name, counter in itertools.product(self.NAMES, self.WEIGHTS):
            with self.subTest(name=name, counter=counter):
                truth = self.true_counts(name, counter)
                processes = replay(name, "--by", "process").processes
                shares = {process["pid"]: process["counters"][counter] for process in processes}
                self.assertEqual(len(truth), 3)
                for pid, count in truth.items():
                    # The truth is timed on our clock, and the stand-in counts by the raw one.
                    self.assertLessEqual(shares[pid]["low"], count * 1.005)
                    self.assertGreaterEqual(shares[pid]["high"], count * 0.995)
                    self.assertLess(shares[pid]["high"], sum(truth.values()))
                if counter == "FRAG_ACTIVE":
                    self.assertTrue(any(share["low"] for share in shares.values()))
                values = {pid: share["value"] for pid, share in shares.items()}
                self.assert_within(values, truth, 0.03)

    def test_the_default_set_tells_fragment_work_from_geometry(self):
        processes = replay("contend-kinstr", "--by", "process").processes
        self.assertEqual(
            {process["comm"]: process["metrics"]["fragment_share"] for process in processes},
            {"game": 100, "compositor": 100, "inference": 0},
        )


def properties(packed):
    found, at = {}, 0
    while at < len(packed):
        (tag,) = struct.unpack_from("<I", packed, at)
        found[tag >> 2] = packed[at + 4 : at + 4 + (1 << (tag & 3))]
        at += 4 + (1 << (tag & 3))
    return found


def kinstr_sample(ring, at, values):
    """Less what depends on the moment: times, the blocks' power states and the model's stamps."""
    items = []
    while kind := struct.unpack_from("<I", ring, at)[0]:
        if kind == 0x2002:
            (offset,) = struct.unpack_from("<I", ring, at + 16)
            items.append((ring[at : at + 12], offset, ring[offset + 8 : offset + 8 * values]))
        else:
            items.append((kind, ring[at + (24 if kind == 0x2000 else 8) : at + 48]))
        at += 48
    return items


@needs_reference_data
class StandIn(Case):
    def pair(self, recording, name):
        ours = Run(GUEST, "kbase_buffers", "").folder / recording / name
        return ours.read_bytes(), (RECORDINGS / recording / name).read_bytes()

    def test_its_version_and_properties_are_the_real_drivers(self):
        for recording in KINSTR_RECORDINGS:
            ours, real = map(properties, self.pair(recording, "gpuprops.bin"))
            self.assertGreater(len(ours), 10)
            self.assertEqual(ours, {key: real[key] for key in ours}, recording)
            version = (Run(GUEST, "kbase_buffers", "").folder / recording / "version").read_text()
            self.assertIn(f"\n{version}", (RECORDINGS / recording / "decoded.txt").read_text())

    def test_so_are_its_kinstr_buffers(self):
        for recording in KINSTR_RECORDINGS:
            self.assertEqual(*self.pair(recording, "enum-info.bin"))
            values = 69 if "csf" in recording else 64
            for name, samples in (("samples.bin", 2), ("samples-partial.bin", 1)):
                ours, real = self.pair(recording, name)
                self.assertEqual(len(ours), len(real))
                for at in range(0, len(real), len(real) // samples):
                    expected = kinstr_sample(real, at, values)
                    self.assertGreater(len(expected), 30)
                    for items in zip(kinstr_sample(ours, at, values), expected, strict=True):
                        self.assertEqual(*items, (recording, name))

    def test_so_are_its_vinstr_buffers(self):
        ours, real = (
            [dump[at + 4 : at + 256] for at in range(0, len(dump), 256)]
            for dump in self.pair("r44p1-jm/vinstr", "samples.bin")
        )
        self.assertEqual(len(real), 2 * 42)
        self.assertEqual(ours, real)
