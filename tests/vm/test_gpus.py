"""Dump layouts and counter tables, on real panfrost with the model shaped as each GPU."""

import csv
import json

from guests import EXACT, Run
from support import REFERENCE_DATA, Case, needs_reference_data

# The powered shader cores and the L2 slices; then the words of JS1_JOBS and the tiler's activity.
GPUS = {
    "T60x": (4, 1, 16, 45),
    "T62x": (4, 1, 16, 45),
    "T72x": (2, 1, 9, 22),
    "T76x": (4, 1, 16, 45),
    "T82x": (3, 1, 16, 22),
    "T86x": (4, 1, 16, 45),
    "G31": (1, 1, 16, 4),
    "G72": (3, 2, 16, 4),
    "G57": (4, 2, 16, 4),
}


def measured(run, name):
    """By instance, over all samples."""
    return [
        sum(values) for values in zip(*(sample["counters"][name] for sample in run.records.samples))
    ]


def listed(gpu):
    lines = Run(EXACT["6.12"], "gpus", f"{gpu}-list").stdout.splitlines()
    return [record for record in map(json.loads, lines) if record["type"] == "counter"]


class Gpus(Case):
    def test_each_block_is_read_from_its_place(self):
        for gpu, (cores, slices, js1_jobs, tiler_active) in GPUS.items():
            with self.subTest(gpu=gpu):
                run = Run(EXACT["6.12"], "gpus", gpu)
                self.assertEqual(run.records.session["devices"][0]["model"], f"Mali-{gpu}")
                self.assertEqual(measured(run, "FRAG_ACTIVE"), run.dumped("shader", 4))
                self.assertEqual(len(measured(run, "FRAG_ACTIVE")), cores)
                tiler = "TI_ACTIVE" if gpu[0] == "T" else "TILER_ACTIVE"
                self.assertEqual(measured(run, tiler), run.dumped("tiler", tiler_active))
                beats, word = {"T72x": ("L2_EXT_READ_BEAT", 5)}.get(
                    gpu, ("L2_EXT_READ_BEATS", 31 if gpu[0] == "T" else 32)
                )
                self.assertEqual(measured(run, beats), run.dumped("memory", word))
                self.assertEqual(len(measured(run, beats)), slices)
                self.assertEqual(measured(run, "JS1_JOBS"), run.dumped("frontend", js1_jobs))
                self.assert_counters_conserved(run.records.contexts, run.records.summary)

    def test_list_explains_the_default_set(self):
        for gpu in GPUS:
            with self.subTest(gpu=gpu):
                counters = listed(gpu)
                self.assertTrue(all(counter["block"] and counter["unit"] for counter in counters))
                self.assertEqual(
                    len([c for c in counters if c["set"] == "default" and c["meaning"]]), 10
                )

    def test_the_default_metrics_follow_from_what_the_gpu_counted(self):
        for gpu, (_, slices, _, _) in GPUS.items():
            with self.subTest(gpu=gpu):
                records = Run(EXACT["6.12"], "gpus", gpu).records
                (device,) = records.summary["devices"]
                count = {name: counter["total"] for name, counter in device["counters"].items()}
                beats = "BEAT" if gpu == "T72x" else "BEATS"
                queued = count["JS0_ACTIVE"] + count["JS1_ACTIVE"]
                stalled = max(count["L2_EXT_AR_STALL"], count["L2_EXT_W_STALL"]) / slices
                self.assert_within(
                    device["metrics"],
                    {
                        "fragment_share": 100 * count["JS0_ACTIVE"] / queued,
                        "geometry_share": 100 * count["JS1_ACTIVE"] / queued,
                        "memory_stalls": 100 * stalled / queued,
                        "read_bytes": 16 * count[f"L2_EXT_READ_{beats}"],
                        "write_bytes": 16 * count[f"L2_EXT_WRITE_{beats}"],
                        "fragment_utilisation": 100 * count["JS0_ACTIVE"] / count["GPU_ACTIVE"],
                    },
                    1e-5,
                )
                self.assertCountEqual(
                    [
                        (c["metrics"]["fragment_share"], c["metrics"]["fragment_utilisation"])
                        for c in records.contexts
                    ],
                    [(100, None), (0, None)],
                )

    @needs_reference_data
    def test_every_counter_is_the_word_that_arm_says(self):
        with (REFERENCE_DATA / "counters/mali-layout.tsv").open() as file:
            layout = list(csv.DictReader(file, delimiter="\t"))
        for gpu in GPUS:
            run = Run(EXACT["6.12"], "gpus", gpu)
            table = "Mali-G77" if gpu == "G57" else f"Mali-{gpu}"
            seen = set()
            for row in (row for row in layout if row["table"] == table and int(row["index"]) >= 4):
                name = row["name"] + ("_2" if row["name"] in seen else "")
                seen.add(name)
                dumped = run.dumped(row["block"], int(row["index"]))
                if (row["block"], row["index"]) == ("frontend", "6"):
                    dumped[0] -= 40  # the idle ticks of the dump that only sets the starting point
                self.assertEqual(measured(run, name), dumped, (gpu, name))
            self.assertEqual(seen, {counter["name"] for counter in listed(gpu)})

    def test_an_unknown_gpu_has_timing_and_no_counters(self):
        counters, timing, listing = (
            Run(EXACT["6.12"], "unknown_gpu", n) for n in ("counters", "timing", "list")
        )
        self.assert_refused(counters, 1, "no counter table", "0x7777", "without -e")
        self.assertEqual([context["jobs"] for context in timing.records.contexts], [5])
        self.assertIn("unknown Mali 0x7777", listing.stdout)
        self.assertNotIn("GPU_ACTIVE", listing.stdout)
