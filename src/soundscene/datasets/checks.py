"""Check every listed clip against its audio, and report all problems at once."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from soundscene.audio import Channels, choose_channels, parse_channels
from soundscene.datasets.survey import Survey, survey
from soundscene.errors import InputError
from soundscene.parallel import map_jobs

MIN_SECONDS = 0.2  # one scattering frame
END_TOLERANCE = 0.1  # seconds by which a listed end may pass the file's, as rounded times do
MAX_NAMED = 200  # files that one message names

# What the check adds to a clip.
FINDINGS = [
    *("seconds", "n_channels", "sample_rate", "level_db", "clipped", "silent"),
    *("digest", "kept_channels"),
]


def check_clips(
    listed: pd.DataFrame, *, channels: Channels, n_jobs: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the usable clips with their `FINDINGS`, and the `file` and `problem` of the rest.

    `listed` has `path`, `file`, `start`, `end`, and the `problem` (or "") found while listing.
    """
    rows = listed.to_dict("records")
    by_file: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        if not row["problem"]:
            by_file.setdefault(row["path"], []).append(row)
    job = partial(_check_file, parse_channels(channels))
    map_jobs(job, by_file.values(), n_jobs=n_jobs, description="checking audio")
    clips = pd.DataFrame([row for row in rows if not row["problem"]], columns=[*listed, *FINDINGS])
    problems = pd.DataFrame([row for row in rows if row["problem"]], columns=["file", "problem"])
    return clips.drop(columns="problem"), problems.drop_duplicates(ignore_index=True)


def stop_for(name: str, problems: pd.DataFrame, faults: list[str], *, skip_bad: bool) -> None:
    """Raise for the `faults` of a whole dataset, and for `problems` unless they may be skipped."""
    if not faults and (skip_bad or problems.empty):
        return
    lines = [f"{file} {problem}" for file, problem in problems.head(MAX_NAMED).to_numpy()]
    if len(problems) > MAX_NAMED:
        lines.append(f"… and {len(problems) - MAX_NAMED:,} more.")
    message = "\n- ".join([f"{name} cannot be used as it is:", *faults, *lines])
    if lines and not skip_bad:
        message += "\nMend these files, or set `skip_bad` to true to go on without them."
    raise InputError(message)


def some(names: Iterable[object], limit: int = 5) -> str:
    """A short list of names for a message."""
    quoted = [repr(str(name)) for name in names]
    more = f" and {len(quoted) - limit:,} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + more


def _check_file(choice: tuple[int, ...], rows: list[dict[str, Any]]) -> None:
    try:
        found = survey(rows[0]["path"])
        kept = choose_channels(len(found.digests), choice)
    except InputError as error:
        for row in rows:
            row["problem"] = str(error)
        return
    if found.digests[kept[0]] == found.digests[kept[-1]]:  # mono, even if saved as stereo
        kept = kept[:1]
    for row in rows:
        row["problem"] = _check_cut(row, found, kept)


def _check_cut(row: dict[str, Any], found: Survey, kept: list[int]) -> str:
    """Add the findings to a clip's row, and return its problem, if any."""
    length = found.samples / found.rate
    start = 0.0 if np.isnan(row["start"]) else row["start"]
    end = length if np.isnan(row["end"]) else row["end"]
    where = "" if (start, end) == (0, length) else f"from {start:g} to {end:g} s "
    if start >= length or end > length + END_TOLERANCE:
        return f"{where}runs past its end, at {length:g} s. Correct the times, in seconds."
    end = min(end, length)
    row.update(
        found.measure(start, end, kept),
        start=start,
        end=end,
        seconds=end - start,
        n_channels=len(kept),
        sample_rate=found.rate,
        digest="".join(found.digests[index] for index in kept),
        kept_channels=",".join(str(index + 1) for index in kept),
    )
    if round(end - start, 6) < MIN_SECONDS:
        return f"{where}is too short: {end - start:.2g} s. Use at least {MIN_SECONDS} s."
    if np.isnan(row["level_db"]):
        return f"{where}holds non-finite samples (NaN or infinity). Export it again."
    if row["silent"] == 1:
        return f"{where}is silent. Replace it or remove it."
    return ""
