"""Studies at full size, on generated audio: how long they take, and how much memory."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.generated import write_dataset
from benchmarks.measuring import (
    BenchmarkError,
    Rows,
    Setting,
    run_chapter,
    run_python,
    warm_up,
)
from soundscene import Scattering, load_audio

# Run in a new process, whose memory is watched: scatter a listed file, and time that alone.
STREAM = """
import sys, time
import numpy as np
from soundscene import Scattering, extract
from soundscene.datasets.loading import list_recordings

clips, _ = list_recordings(sys.argv[1])
Scattering().transform(np.ones(44100))
started = time.process_time()
[coefficients] = extract(clips, Scattering(), n_jobs=1)
np.savez(sys.argv[2], seconds=time.process_time() - started, coefficients=coefficients)
"""

RANK = """
import sys
from soundscene import Scattering, extract, load_dataset, log_scattering
from soundscene.evaluation.retrieval import vector_retrieval_scores

data = load_dataset(sys.argv[1])
vectors = extract(data.clips, Scattering(), then=lambda frames: log_scattering(frames).mean(axis=0))
vector_retrieval_scores(vectors, data.clips.label, groups=data.groups)
"""


def streaming(setting: Setting) -> Rows:
    """One mono file through `extract`, in a new process on one core with an empty cache. The time
    is the extraction's processor time, decoding included; the memory is the whole process's peak.
    The result is then compared with the transform of the signal held whole.
    """
    Scattering().transform(setting.signal(1))
    hour = setting.size(3600, least=60)
    for seconds in (hour // 60, hour // 10, hour):
        folder = setting.folder / str(seconds)
        listing = write_dataset(folder, clips=1, seconds=seconds, classes=1, locations=1)
        audio, result = folder / pd.read_csv(listing).path[0], folder / "result.npz"
        cache = {"SOUNDSCENE_CACHE": folder / "cache"}
        usage = run_python(["-c", STREAM, audio, result], cores=1, environment=cache)
        with np.load(result) as streamed:
            whole = Scattering().transform(load_audio(audio))
            difference = float(abs(streamed["coefficients"] - whole).max() / whole.max())
            if difference > 1e-6:
                raise BenchmarkError(f"Streamed coefficients differ by {difference:.0e}.")
            measured = {"seconds": float(streamed["seconds"]), "peak_gb": usage.peak_gb}
        yield {"audio_seconds": seconds, **measured, "difference": difference}


def paper(setting: Setting) -> Rows:
    """The 2016 experiment at its own size, through papermill with an empty cache: 15 classes, five
    mixes, four folds, both systems. The audio is the synthetic scenes, cut up and laid over each
    other. Wall time, and the peak memory of all the processes together.
    """
    clips = setting.size(1170, least=30)
    dataset = write_dataset(
        setting.folder / "audio", clips=clips, seconds=30, classes=15, locations=12, channels=2
    )
    for count in (2, 1):
        yield from _rehearse(dataset, f"{clips:,} stereo clips of 30 s", ["classification"], count)


def ecologist(setting: Setting) -> Rows:
    """Ten-minute mono files at 48 kHz from 12 sites in three habitats, through both chapters with
    their default parameters, starting from an empty cache. Generated and measured as for the paper.
    """
    files = setting.size(300, least=12)
    dataset = write_dataset(
        setting.folder / "audio", clips=files, seconds=600, classes=3, locations=4, rate=48_000
    )
    study = f"{files} mono files of 10 min at 48 kHz"
    yield from _rehearse(dataset, study, ["retrieval", "classification"])


def tau2020(setting: Setting) -> Rows:
    """As many ten-second mono clips as the official split of TAU 2020 uses, in ten classes, with
    about as many of them in the one test fold. Generated and measured as for the paper. Retrieval
    ranks every clip by its mean log-scattering vector, from the cache that classification left.
    """
    clips = setting.size(16_930, least=170)
    dataset = write_dataset(
        setting.folder / "audio",
        clips=clips,
        seconds=10,
        classes=10,
        locations=17,
        tested_locations=3,
    )
    study = f"{clips:,} mono clips of 10 s"
    yield from _rehearse(dataset, study, ["classification"])
    cache = {"SOUNDSCENE_CACHE": setting.folder / "2-cores/cache"}
    usage = run_python(["-c", RANK, dataset], cores=2, environment=cache)
    yield {"study": study, "step": "retrieval by vectors", "cores": 2, **usage._asdict()}


def _rehearse(dataset: Path, study: str, chapters: list[str], count: int = 2) -> Rows:
    folder = dataset.parents[1]
    warm_up(folder, *chapters)
    for chapter in chapters:
        usage = run_chapter(chapter, dataset, folder / f"{count}-cores", cores=count)
        yield {"study": study, "step": chapter, "cores": count, **usage._asdict()}
