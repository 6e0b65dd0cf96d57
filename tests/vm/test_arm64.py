"""The static arm64 binary, in a guest that has no C library and no terminfo."""

from adreno import pair, true_batches
from guests import ARM64, SOURCES, Run
from support import ENGINES, Case, report, total_by


class Arm64(Case):
    def test_real_mesa_on_real_panfrost(self):
        for source in SOURCES:
            with self.subTest(source=source):
                run = Run(ARM64, "arm64", f"mesa-{source}")
                jobs = sorted(run.records.jobs, key=lambda job: job["job"])
                self.assertIn("Mali-G52 (Panfrost)", run.stderr)
                self.assertEqual((run.returncode, run.records.session["source"]), (0, source))
                self.assertEqual({job["comm"] for job in jobs}, {"triangles"})
                self.assertEqual(
                    total_by(jobs, lambda job: job["engine"], lambda job: 1),
                    dict.fromkeys(ENGINES, 30),
                )
                self.assert_within(
                    total_by(jobs, lambda job: job["engine"], lambda job: job["gpu_ns"]),
                    total_by(run.true_jobs, lambda job: ENGINES[job.slot], lambda job: job.gpu_ns),
                    0.03,
                )
                self.assert_counters_conserved(jobs, run.records.summary)
                for vertex, fragment in zip(jobs[::2], jobs[1::2]):
                    self.assertEqual(
                        fragment["ready_ns"], max(vertex["end_ns"], fragment["submit_ns"])
                    )

    def test_the_kgsl_stand_in_recorded_there_and_read_here(self):
        for source in SOURCES:
            with self.subTest(source=source):
                run = Run(ARM64, "arm64", f"adreno-{source}")
                records = report(run.path("gsnoop"), "--by", "job")
                self.assertEqual(
                    (records.session["source"], records.session["devices"][0]["model"]),
                    (source, "Adreno 740"),
                )
                self.assertEqual(len(pair(records.jobs, true_batches(run))), 151)
                self.assert_within(
                    total_by(records.jobs, lambda job: job["pid"], lambda job: job["gpu_ns"]),
                    total_by(
                        true_batches(run), lambda batch: batch.pid, lambda batch: batch.gpu_ns
                    ),
                    0.01,
                )
                self.assert_counters_conserved(records.jobs, records.summary)
