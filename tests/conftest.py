import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED.is_dir():
        pytest.skip("the real recordings are not beside this checkout, in ../shared/data")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keep tests away from the user's own datasets and feature cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOUNDSCENE_DATA", str(tmp_path_factory.mktemp("data")))
        patch.setenv("SOUNDSCENE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def write_scenes():
    """Return a function that writes a small dataset of noisy tones, one pitch for each label."""

    def write(folder, labels=("hum", "whistle", "hiss"), *, clips=8, seconds=1.5, seed=0):
        rng = np.random.default_rng(seed)
        time = np.arange(int(seconds * 44100)) / 44100
        folder.mkdir(parents=True, exist_ok=True)
        rows = []
        for index, label in enumerate(labels):
            for number in range(clips):
                pitch = 200 * 1.5**index * rng.uniform(0.8, 1.25)
                signal = 0.1 * np.sin(2 * np.pi * pitch * time) + rng.normal(0, 0.03, len(time))
                soundfile.write(folder / f"{index}-{number}.wav", signal, 44100)
                rows.append({"path": f"{index}-{number}.wav", "label": label})
        pd.DataFrame(rows).to_csv(folder / "clips.csv", index=False)
        return folder

    return write


@pytest.fixture(scope="session")
def command():
    """Return a function that runs one of this environment's commands and captures its output."""

    def run(program, *arguments, env=None, **options):
        return subprocess.run(
            [Path(sys.executable).with_name(program), *map(str, arguments)],
            capture_output=True,
            text=True,
            env=os.environ | (env or {}),
            **options,
        )

    return run
