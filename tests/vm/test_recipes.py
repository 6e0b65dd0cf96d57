"""The manual's recipes for phones and for text, run as written from the state that Android leaves."""

from guests import Run
from support import Case, gpusnoop, report
from test_ftrace import DRM as OTHERS
from test_ftrace import OLD as PHONES


class Recipes(Case):
    def test_each_text_recipe_gives_every_job(self):
        for boot, page in ((PHONES, "adreno"), (PHONES, "kbase"), (OTHERS, "utgard"), (OTHERS, "i915")):
            with self.subTest(page=page):
                run = Run(boot, boot.scenarios[-1], page)
                self.assertEqual(run.returncode, 0, run.stderr)
                # Newer kernels give the size as they have rounded it, to two pages.
                self.assertIn(run.text("before"), ("0\n1\n", "0\n7\n"))
                self.assertNotIn("can't", run.stderr)
                self.assertRegex(run.stdout, r"\bgame\b")
                records = report(run.folder / page / "game.txt")
                self.assertEqual(records.summary["lost_events"], 0)
                self.assertEqual(sum(row["jobs"] for row in records.contexts), 300)
                self.assertEqual(run.text("events"), "")

    def test_the_recipe_for_a_rooted_phone_gives_a_capture_through_magisks_terminal(self):
        run = Run(PHONES, "recipes_phones", "android")
        self.assertEqual(run.returncode, 0, run.stderr)
        records = report(run.folder / "android/game.gsnoop", "--name", "com.example.game")
        (context,) = records.contexts
        self.assertEqual((context["jobs"], records.summary["lost_events"]), (300, 0))
        self.assertTrue(any(counter["value"] for counter in context["counters"].values()))
        self.assertGreater((run.folder / "android/game.pftrace").stat().st_size, 10_000)

    def test_report_quotes_what_streaming_through_that_terminal_leaves(self):
        left = Run(PHONES, "recipes_phones", "streamed").path("out")
        self.assert_refused(gpusnoop("report", left), 1, "a terminal would garble it", "adb pull")
