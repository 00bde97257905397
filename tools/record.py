"""Record runs in the book: `python tools/record.py`, with the arguments of `soundscene run`."""

import shutil
import sys
import tempfile
from pathlib import Path

from soundscene.cli import main
from soundscene.reporting.results import read_run
from soundscene.resources import BOOK


def record(arguments: list[str]) -> int:
    if not {"--dataset", "recordings"} & set(arguments):
        sys.exit("Name the dataset to record: make record DATASET=…")
    out = Path(tempfile.mkdtemp(prefix="soundscene-"))
    status = main(["run", *arguments, "--out", str(out), "--no-html"])
    for description in sorted(out.glob("*/*/run.json")):
        folder = description.parent
        if folder.name == "label_recordings":
            continue  # it trains a model, and measures nothing
        run = read_run(folder)
        target = BOOK / "results" / run["dataset"] / folder.name
        shutil.rmtree(target, ignore_errors=True)
        for name in [*run["files"], "run.json"]:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / name, target / name)
        print(f"Recorded {target.relative_to(BOOK.parent)}")
    if status == 0:
        shutil.rmtree(out)
    return status


if __name__ == "__main__":
    sys.exit(record(sys.argv[1:]))
