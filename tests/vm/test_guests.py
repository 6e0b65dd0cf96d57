"""The guests themselves must stay healthy."""

import re

from guests import BOOTS, Run
from support import Case

TROUBLE = re.compile(
    r"WARNING:|BUG:|Oops|general protection|segfault|traps:|rcu.*stall|blocked for more"
)
# panfrost's own: a reset forgets the counters' address space, and ending the session, which even
# closing the file does, then releases it a second time.
RELEASED_TWICE = re.compile(r"WARNING: .*panfrost_mmu_as_put")


class Health(Case):
    def test_every_scenario_ran_to_its_end(self):
        for boot in BOOTS:
            for scenario in boot.scenarios:
                with self.subTest(boot=boot.results.name, scenario=scenario):
                    run = Run(boot, scenario, "scenario")
                    self.assertEqual(run.returncode, 0, run.text("log"))

    def test_no_kernel_warned_or_oopsed(self):
        for boot in BOOTS:
            logs = {name: Run(boot, name, "kernel").text("log") for name in boot.scenarios}
            logs["boot"] = (boot.results / "boot.log").read_text()
            self.assertIn("Linux version", logs["boot"])
            if "unbound" in logs:  # panfrost oopses when a file outlives its device
                logs["unbound"] = Run(boot, "unbound", "unbound").text("before-close")
            for name, log in logs.items():
                with self.subTest(boot=boot.results.name, scenario=name):
                    lines = [line for line in log.splitlines() if TROUBLE.search(line)]
                    if name == "reset":
                        lines = [line for line in lines if not RELEASED_TWICE.search(line)]
                    self.assertEqual(lines, [])
