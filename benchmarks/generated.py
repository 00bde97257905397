"""Hours of audio in seconds, for rehearsals: the synthetic scenes, cut up and laid over each other.

A class is a pair of synthetic classes, and a location a pair of their locations with a gain for
each. Every five seconds starts both at a new random point, so no two frames are the same.
"""

import shutil
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from benchmarks.measuring import BenchmarkError
from soundscene import SAMPLE_RATE, load_dataset
from soundscene.audio import load_clip
from soundscene.parallel import map_jobs

PIECE = 5 * SAMPLE_RATE


def write_dataset(
    folder: Path,
    *,
    clips: int,
    seconds: float,
    classes: int,
    locations: int,
    channels: int = 1,
    rate: int = SAMPLE_RATE,
    tested_locations: int | None = None,
) -> Path:
    """Write 16-bit WAV files, spread evenly over `locations` a class, and return their list.

    With `tested_locations`, that many locations of each class make the one test fold.
    """
    folder.mkdir(parents=True)
    needed, free = 2 * clips * seconds * rate * channels, shutil.disk_usage(folder).free
    if 1.5 * needed > free:
        raise BenchmarkError(
            f"This needs {1.5 * needed / 1e9:.0f} GB in {folder.parent.parent}, for audio and "
            "features. Set TMPDIR to a larger disk, or lower --scale."
        )
    recipes = list(combinations(_scenes(), 2))

    def write(number: int) -> dict[str, object]:
        label, site = number % classes, number // classes % locations
        place, visit = np.random.default_rng([label, site]), np.random.default_rng(number)
        layers = [
            (scene[place.integers(len(scene))], 2**15 * place.lognormal(0, 0.3))
            for scene in recipes[label]
        ]
        samples = round(seconds * rate)
        with soundfile.SoundFile(folder / f"{number}.wav", "w", rate, channels) as file:
            for done in range(0, samples, PIECE):
                piece = np.zeros((min(PIECE, samples - done), channels), np.float32)
                for audio, gain in layers:
                    start = visit.integers(len(audio) - PIECE)
                    piece += float(gain) * audio[start : start + len(piece), :channels]
                file.write(piece.clip(-32767, 32767).astype(np.int16))
        row: dict[str, object] = {"path": f"{number}.wav", "label": f"class {label}"}
        if tested_locations:
            row["fold"] = "1" if site < tested_locations else ""
        return row | {"location": f"site {label}-{site}"}

    pd.DataFrame(map_jobs(write, range(clips))).to_csv(folder / "clips.csv", index=False)
    return folder / "clips.csv"


@cache
def _scenes() -> list[list[np.ndarray]]:
    """For each synthetic class, each location's audio as `(samples, 2)`."""
    return [
        [
            np.hstack([load_clip(clip) for clip in clips.to_dict("records")]).T.copy()
            for _, clips in scene.groupby("location")
        ]
        for _, scene in load_dataset("synthetic").clips.groupby("label")
    ]
