"""run.py SUITE...: runs those folders or files of tests, and ends with the totals."""

import re
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE), str(HERE / "vm")]

import guests  # noqa: E402
from support import BUILD  # noqa: E402


def run_unit(program):
    result = subprocess.run([BUILD / program], capture_output=True, text=True)
    output = result.stdout + result.stderr
    passed = len(re.findall(r"^\[       OK \]", output, re.M))
    failed = len(set(re.findall(r"^\[  FAILED  \] (\w+)$", output, re.M)))
    skipped = set(re.findall(r"^\[  SKIPPED \] (\w+)$", output, re.M))
    if result.returncode or not passed or skipped:
        print(output)
    if result.returncode or not passed:
        failed = max(failed, 1)
    print(f"{program}: {passed} ok", flush=True)
    return passed, failed, len(skipped)


def find_tests(suite):
    folder, _, file = suite.partition("/")
    return unittest.TestLoader().discover(str(HERE / folder), file or "test*.py")


def run_python(tests):
    result = unittest.TextTestRunner(stream=sys.stdout, verbosity=2).run(tests)
    broken = {getattr(test, "test_case", test) for test, _ in result.failures + result.errors}
    ran_and_broke = sum(isinstance(test, unittest.TestCase) for test in broken)
    skipped = len(result.skipped)
    return (
        result.testsRun - ran_and_broke - skipped,
        len(broken) or int(not result.testsRun),
        skipped,
    )


def main(suites):
    results = []
    found = {suite: find_tests(suite) for suite in suites if suite != "unit"}
    # The guests boot meanwhile, as the other suites keep only one CPU busy.
    with ThreadPoolExecutor(1) as pool:
        booting = pool.submit(guests.boot_all) if "vm" in suites else None
        for suite in suites:
            if suite == "vm":
                booting.result()
            if suite == "unit":
                results += [run_unit("unit"), run_unit("unit-sanitized")]
            else:
                results.append(run_python(found[suite]))
    passed, failed, skipped = map(sum, zip(*results))
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
