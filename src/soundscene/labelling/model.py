"""From labelled clips to a model, and from a model to labels for new recordings."""

import io
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from soundscene.audio import MIXES, SAMPLE_RATE, Channels
from soundscene.datasets.dataset import Dataset
from soundscene.datasets.folds import independent_groups
from soundscene.datasets.loading import list_recordings, load_dataset
from soundscene.errors import InputError
from soundscene.features.extraction import extract
from soundscene.features.scattering import log_scattering
from soundscene.files import keep_aside, whole_file
from soundscene.labelling.storage import read_model, write_model
from soundscene.labelling.timeline import COLUMNS, find_scenes
from soundscene.labelling.trained import CLIP_COLUMNS, Trained
from soundscene.models.recommended import clip_rows, clips_and_scattering, embed, most_similar
from soundscene.models.recommended_classifier import RecommendedClassifier, window_length
from soundscene.models.svm import LinearSVM
from soundscene.models.views import Summaries, clip_statistics
from soundscene.models.voting import FrameVoter

METHODS = ("recommended", "scattering_svm")
LONG = 1.5  # windows: a recording of this length has a timeline
MAX_FRAMES = 969  # that one clip gives to the SVM's training: three minutes' worth

type Source = str | os.PathLike[str] | Dataset | pd.DataFrame


@dataclass(frozen=True)
class Analysis:
    """What a model finds in some recordings. Times are seconds from the start of the file.

    Attributes:
        labels: A row a recording: `file`, `seconds`, `label`, `vote_share`, and `top_hz`, the
            highest band that the model could use.
        timeline: A row for each scene of a long recording: `file`, `start`, `end`, `label` and
            `vote_share`.
        similar: For each `file`, the nearest training clips: `rank`, `similarity` (a cosine),
            `clip_file`, `clip_start`, `clip_end` and `clip_label`.
        skipped: The `file` and `problem` of any recording left out by `skip_bad`.
    """

    labels: pd.DataFrame
    timeline: pd.DataFrame
    similar: pd.DataFrame
    skipped: pd.DataFrame


@dataclass(frozen=True)
class _Heard:
    """What is kept of one recording once its frames are gone."""

    label: Any
    vote_share: float
    statistics: np.ndarray
    scenes: pd.DataFrame | None


class SceneModel:
    """Learns scenes from labelled clips, and labels new recordings.

    Args:
        method: `"recommended"`, or `"scattering_svm"` for the second paper's system.
        fmin: The lowest frequency to analyse, in hertz.
        fmax: The highest. It never exceeds the band that the training clips share.
        seed: Seeds every random choice.
        n_jobs: Cores to use; -1 is all.

    Example:
        >>> clips = soundscene.load_dataset("synthetic").clips.groupby("label").head(3)
        >>> SceneModel().fit(clips).save("scenes.npz")
        >>> labels = SceneModel.load("scenes.npz").label(clips.path.iloc[0])
        >>> labels.label[0] == clips.label.iloc[0]
        True
    """

    def __init__(
        self,
        method: str = "recommended",
        *,
        fmin: float | None = None,
        fmax: float | None = None,
        seed: int = 0,
        n_jobs: int = -1,
    ) -> None:
        if method not in METHODS:
            raise InputError(f"There is no method {method!r}. Choose {' or '.join(METHODS)}.")
        self.method, self.fmin, self.fmax = method, fmin, fmax
        self.seed, self.n_jobs = seed, n_jobs
        self._trained: Trained | None = None

    @property
    def trained(self) -> Trained:
        """The fitted classifier, its feature settings and its training clips."""
        if self._trained is None:
            raise InputError("The model is not trained. Call `fit`, or use `SceneModel.load`.")
        return self._trained

    def fit(self, dataset: Source) -> Self:
        """Train on all of a dataset: anything `load_dataset` takes or returns, or some `.clips`."""
        if isinstance(dataset, str | os.PathLike):
            dataset = load_dataset(dataset, seed=self.seed, n_jobs=self.n_jobs)
        clips, scattering = clips_and_scattering(dataset, self.fmin, self.fmax)
        mixes = (0.0,) if self.method == "recommended" else MIXES
        X = extract(clips, scattering, mixes=mixes, then=log_scattering, n_jobs=self.n_jobs)
        if self.method == "recommended":
            classifier: Any = RecommendedClassifier(scattering, seed=self.seed)
            classifier.fit(X, clips.label, groups=independent_groups(clips))
        else:
            svm = LinearSVM(n_jobs=self.n_jobs)
            classifier = FrameVoter(svm, max_frames=MAX_FRAMES, seed=self.seed).fit(X, clips.label)
        self._trained = Trained(
            method=self.method,
            classifier=classifier,
            scattering=scattering,
            columns=np.ones(len(scattering.paths), bool),
            sample_rate=int(clips.shared_rate.max() or min(clips.sample_rate.min(), SAMPLE_RATE)),
            window=window_length(X),
            clips=clips[CLIP_COLUMNS].reset_index(drop=True),
            summaries=Summaries.of([clip[len(clip) // 2] for clip in X]),
        )
        return self

    def predict(self, recordings: Source) -> np.ndarray:
        """Return the label of each recording, in the order of `label`."""
        return self.label(recordings).label.to_numpy()

    def label(
        self, recordings: Source, *, channels: Channels = None, skip_bad: bool = False
    ) -> pd.DataFrame:
        """Return the `labels` of `analyse`: a label and its share of the votes for each file."""
        return self.analyse(
            recordings, channels=channels, skip_bad=skip_bad, timelines=False, n_similar=0
        ).labels

    def analyse(
        self,
        recordings: Source,
        *,
        channels: Channels = None,
        skip_bad: bool = False,
        timelines: bool = True,
        n_similar: int = 5,
    ) -> Analysis:
        """Label recordings, follow the long ones through time, and find similar training clips.

        Args:
            recordings: An audio file; a folder, searched at any depth; a dataset; or its `.clips`.
            channels: The one or two channels to keep from a file or folder, such as `"1,2"`.
            skip_bad: Go on without unusable files, and list them in `skipped`.
            timelines: Whether to follow long recordings.
            n_similar: How many training clips to list for each recording.
        """
        trained, skipped = self.trained, pd.DataFrame(columns=["file", "problem"])
        if isinstance(recordings, str | os.PathLike):
            recordings, skipped = list_recordings(
                recordings, channels=channels, skip_bad=skip_bad, n_jobs=self.n_jobs
            )
        clips = trained.band_limited(clip_rows(recordings)).reset_index(drop=True)
        rates = clips.sample_rate.clip(upper=trained.sample_rate)
        labels, scenes, similar = [], [], []
        for _, group in clips.groupby(rates):  # the lowest first, so that a refusal comes at once
            model = trained.for_recordings(group)
            listen: Any = partial(_listen, model, timelines)
            heard: list[Any] = extract(
                group, model.scattering, then=listen, keep_silence=True, n_jobs=self.n_jobs
            )
            labels.append(
                group[["file", "seconds"]].assign(
                    label=[one.label for one in heard],
                    vote_share=[one.vote_share for one in heard],
                    top_hz=round(model.paths.frequency_hz.max()),
                )
            )
            scenes += [
                _in_file(one.scenes, clip, model)
                for one, clip in zip(heard, group.itertuples(), strict=True)
                if one.scenes is not None
            ]
            if n_similar > 0:
                statistics = np.concatenate([one.statistics for one in heard])
                similar.append(_similar(model, group.file, statistics, n_similar))
        timeline = _in_order(scenes, ["file", *COLUMNS])
        return Analysis(_in_order(labels), timeline, _in_order(similar), skipped)

    def save(self, path: str | os.PathLike[str], *, keep_old: bool = False) -> None:
        """Write the model, its feature settings and a format version to one `.npz` file.

        The file holds the names and spectral statistics of the training clips, and no audio.
        With `keep_old`, a different file at `path` is renamed instead of replaced.
        """
        target, content = Path(path).expanduser(), io.BytesIO()
        write_model(self.trained, content)
        try:
            with whole_file(target) as partial_file:
                partial_file.write_bytes(content.getbuffer())
                if keep_old and target.is_file() and target.read_bytes() != content.getbuffer():
                    keep_aside(target)
        except OSError as error:
            raise InputError(
                f"The model cannot be saved as {target} ({error.strerror}). Choose another file."
            ) from error

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, n_jobs: int = -1) -> Self:
        """Open a model saved by this or any earlier release. No code in the file is run."""
        trained = read_model(Path(path).expanduser())
        feature = trained.scattering
        model = cls(trained.method, fmin=feature.fmin, fmax=feature.fmax, n_jobs=n_jobs)
        model._trained = trained
        return model


def _listen(model: Trained, timelines: bool, coefficients: np.ndarray) -> _Heard:
    frames = log_scattering(coefficients.compress(model.columns, axis=1))
    sound = [frames[~np.isnan(frames[:, 0])]]
    [label], [shares] = model.classifier.predict(sound), model.classifier.predict_proba(sound)
    scenes = None
    if timelines and len(frames) >= LONG * model.window:
        hop = model.scattering.hop / SAMPLE_RATE
        scenes = find_scenes(model.classifier, frames, model.window, hop)
    return _Heard(label, float(shares.max()), clip_statistics(sound), scenes)


def _in_file(scenes: pd.DataFrame, clip: Any, model: Trained) -> pd.DataFrame:
    """Count times from the file's start, and give the last scene what is left of a frame."""
    short_of_end = clip.seconds - scenes.end
    ends = scenes.end.mask(short_of_end < model.scattering.hop / SAMPLE_RATE, clip.seconds)
    placed = scenes.assign(file=clip.file, start=clip.start + scenes.start, end=clip.start + ends)
    return placed[["file", *COLUMNS]].set_axis([clip.Index] * len(placed))


def _similar(model: Trained, files: pd.Series, statistics: np.ndarray, count: int) -> pd.DataFrame:
    count = min(count, len(model.clips))
    queries = embed(model.summaries, model.paths, statistics)
    nearest, cosines = most_similar(queries, embed(model.summaries, model.paths), count)
    ranks = np.tile(np.arange(1, count + 1), len(files))
    rows = files.repeat(count).to_frame().assign(rank=ranks, similarity=cosines.ravel())
    found = model.clips.iloc[nearest.ravel()].set_axis(rows.index)
    return pd.concat([rows, found.add_prefix("clip_")], axis=1)


def _in_order(parts: list[pd.DataFrame], columns: list[str] | None = None) -> pd.DataFrame:
    if not parts:
        return pd.DataFrame(columns=columns)
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)
