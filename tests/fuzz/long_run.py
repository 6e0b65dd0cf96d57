"""long_run.py SECONDS [TARGET...]: fuzzes each target in turn, going on from its last corpus."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import fuzzers  # noqa: E402
import seeds  # noqa: E402

HANG_SECONDS = 25


def main(seconds, *targets):
    failed = False
    if unknown := set(targets) - set(fuzzers.TARGETS):
        sys.exit(f"there is no target {unknown.pop()}: choose from {' '.join(fuzzers.TARGETS)}")
    seeds.write(fuzzers.FOLDER)
    for target in targets or fuzzers.TARGETS:
        corpus, log = fuzzers.FOLDER / "corpus" / target, fuzzers.FOLDER / f"{target}.log"
        outcome = fuzzers.run(target, corpus, f"-max_total_time={seconds}", f"-timeout={HANG_SECONDS}")
        log.write_text(outcome.log)
        failed |= outcome.failed
        if outcome.failed:
            print(f"{target}: FAILED; see {log}", flush=True)
        else:
            runs, edges = outcome.last("number_of_executed_units"), outcome.last("cov")
            print(f"{target}: {runs} runs in {seconds} s, {edges} edges", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
