"""The 2016 experiment as one would write it without this package: the peer of `classification`.

Usage: python -m benchmarks.plain_script CLIPS.csv SCORES.csv
"""

import sys

import librosa
import numpy as np
import pandas as pd
import torch
from kymatio import Scattering1D
from sklearn.metrics import balanced_accuracy_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

RATE, HOP = 44_100, 2**13


def scattering_frames(audio: np.ndarray, transform: Scattering1D) -> np.ndarray:
    """`(mixes, frames, paths)`, with five mixes for stereo and one for mono."""
    if audio.ndim == 2:
        left = np.linspace(0, 1, 5, dtype=np.float32)[:, None]
        audio = left * audio[0] + (1 - left) * audio[1]
    padded = librosa.util.fix_length(np.atleast_2d(audio), size=transform.shape[0])
    coefficients = transform(torch.from_numpy(padded)).numpy()[:, 1:, : audio.shape[-1] // HOP]
    return np.log(np.abs(coefficients) + 1e-10).transpose(0, 2, 1)


def baseline_frames(audio: np.ndarray) -> np.ndarray:
    """`(frames, 60)`: MFCCs with their first and second derivatives."""
    static = librosa.feature.mfcc(
        y=librosa.to_mono(audio), sr=RATE, n_fft=2048, win_length=1764, hop_length=882, n_mels=40
    )
    deltas = [librosa.feature.delta(static, order=order) for order in (1, 2)]
    return np.vstack([static, *deltas]).T.astype(float)


def scattering_svm(train: pd.DataFrame, test: pd.DataFrame) -> list[str]:
    frames = [np.concatenate(mixes) for mixes in train.scattering]
    labels = np.repeat(train.label, [len(block) for block in frames])
    model = make_pipeline(StandardScaler(), LinearSVC()).fit(np.concatenate(frames), labels)
    votes = (model.predict(mixes[len(mixes) // 2]) for mixes in test.scattering)
    return [pd.Series(ballot).mode()[0] for ballot in votes]


def mfcc_gmm(train: pd.DataFrame, test: pd.DataFrame) -> list[str]:
    scaler = StandardScaler().fit(np.concatenate(list(train.mfcc)))
    models = {}
    for label, clips in train.groupby("label"):
        model = GaussianMixture(
            16, covariance_type="diag", max_iter=40, reg_covar=1e-3, random_state=0
        )
        models[label] = model.fit(scaler.transform(np.concatenate(list(clips.mfcc))))
    scores = [
        {label: model.score(frames) for label, model in models.items()}
        for frames in map(scaler.transform, test.mfcc)
    ]
    return list(pd.DataFrame(scores).idxmax(axis=1))


def main(clip_list: str, target: str) -> None:
    clips = pd.read_csv(clip_list, dtype={"label": str})
    longest = round(clips.seconds.max() * RATE)
    transform = Scattering1D(J=13, shape=longest, Q=(4, 1), T=HOP, frontend="torch")
    features = []
    for path, start, seconds in zip(clips.path, clips.start, clips.seconds, strict=True):
        audio, _ = librosa.load(path, sr=RATE, mono=False, offset=start, duration=seconds)
        features.append((scattering_frames(audio, transform), baseline_frames(audio)))
    clips = clips.join(pd.DataFrame(features, columns=["scattering", "mfcc"]))
    scores = [
        {
            system.__name__: balanced_accuracy_score(
                test.label, system(clips.drop(test.index), test)
            )
            for system in (scattering_svm, mfcc_gmm)
        }
        for _, test in clips.groupby("fold")
    ]
    (100 * pd.DataFrame(scores).mean()).to_frame().T.to_csv(target, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
