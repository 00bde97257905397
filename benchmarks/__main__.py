"""Run benchmarks, and keep their results for the book's page on speed."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks import pairs, rehearsals, waits
from benchmarks.measuring import BenchmarkError, Setting
from benchmarks.record import save
from soundscene import InputError
from soundscene.resources import BOOK
from soundscene.running.parameters import require_known

# Each table of the record, and the benchmarks that give it rows.
TABLES = {
    "pairs": [pairs.scattering, pairs.svm, pairs.divergences, pairs.classification],
    "waits": [waits.steps, waits.startup],
    "streaming": [rehearsals.streaming],
    "rehearsals": [rehearsals.paper, rehearsals.ecologist, rehearsals.tau2020],
}
BENCHMARKS = {run.__name__: (table, run) for table, runs in TABLES.items() for run in runs}


def main(arguments: list[str] | None = None) -> int:
    """Return 0 if every benchmark finished, and 1 if any did not."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(BENCHMARKS)}")
    parser.add_argument("--dataset", default="esc10", help="real audio; default: %(default)s")
    parser.add_argument("--scale", type=float, default=1, help="multiplies sizes; try 0.02")
    parser.add_argument(
        "--out", type=Path, help="default: the book's record, or _build/speed if scaled"
    )
    options = parser.parse_args(arguments)
    try:
        for name in options.names:
            require_known(name, BENCHMARKS, "benchmark")
    except InputError as error:
        parser.error(str(error))
    if not 0 < options.scale <= 10:
        parser.error("--scale must be above 0, and at most 10")
    out = options.out or (BOOK / "results/speed" if options.scale == 1 else Path("_build/speed"))

    failed = False
    for name in options.names or BENCHMARKS:
        table, run = BENCHMARKS[name]
        print(f"\n{name}", flush=True)
        started = time.monotonic()
        try:
            with tempfile.TemporaryDirectory(prefix="soundscene-") as folder:
                rows = pd.DataFrame(run(Setting(options.dataset, options.scale, Path(folder))))
        except (BenchmarkError, InputError, ImportError, OSError) as error:
            print(f"FAILED, and not recorded: {error}", file=sys.stderr)
            failed = True
            continue
        save(out, table, run, rows, options.scale)
        print(rows.to_string(index=False, float_format="{:.4g}".format))
        print(f"Recorded in {out}, after {time.monotonic() - started:.0f} s.", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
