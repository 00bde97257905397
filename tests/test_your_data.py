"""The examples of `your_data.md`, run as they are printed."""

import re

import numpy as np
import pandas as pd
from recordings import noise, write

from soundscene import load_dataset
from soundscene.resources import BOOK

BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (BOOK / "your_data.md").read_text("utf-8"), re.DOTALL)
TREE, CLIP_LIST = (code for language, code in BLOCKS if language == "text")
[EXPORT] = (code for language, code in BLOCKS if language == "python")


def test_the_folder_shown_exports_features_and_distances(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in TREE.splitlines()[1:]:
        if line.endswith("/"):
            label = line.strip()
        else:
            write(tmp_path / "my_scenes" / label / line.strip(), noise(line, 1))
    assert len(load_dataset("my_scenes").splits()) == 2
    exec(EXPORT, {})
    features = pd.read_csv("features.csv", index_col="clip")
    distances = pd.read_csv("distances.csv", index_col="clip")
    paths = pd.read_csv("paths.csv", index_col=0)
    assert list(features.location) == ["north_ridge", "old_quarry", "river_bend", "top_field"]
    assert np.isfinite(features[paths.index]).all(axis=None)
    assert list(distances.index) == list(features.index) == list(map(int, distances.columns))
    np.testing.assert_allclose(distances, distances.T)


def test_the_clip_list_shown_loads(tmp_path):
    for name in ("A_0501", "B_0502"):
        write(tmp_path / f"audio/{name}.wav", noise(name, 400, 1000), 1000)
    (tmp_path / "clips.csv").write_text(CLIP_LIST)
    clips = load_dataset(tmp_path).clips
    assert list(clips.seconds) == [60, 60, 400]
    assert list(clips.weather) == ["dry", "dry", "rain"]
