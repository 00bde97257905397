"""The package and a peer, side by side on one core and the same real audio, at two sizes."""

from collections.abc import Callable
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import soxr
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC
lazy import torch
lazy from kymatio import Scattering1D

from benchmarks.measuring import (
    BenchmarkError,
    Rows,
    Setting,
    best_time,
    run_chapter,
    run_python,
    warm_up,
)
from soundscene import (
    SAMPLE_RATE,
    LinearSVM,
    Scattering,
    extract,
    load_dataset,
    log_scattering,
    mfcc,
    mix,
)
from soundscene.audio import load_clip
from soundscene.models import bag_of_frames
from soundscene.reporting.results import read_table

SAMPLES = 2000  # drawn from each mixture


def scattering(setting: Setting) -> Rows:
    """The paper's transform against kymatio's cheapest comparable one: J = 13, Q = (4, 1), the same
    hop, but a quarter of the averaging scale, fewer paths and Morlet wavelets. The peer's time is
    that of its faster back end, NumPy or torch. Building filters is not counted on either side.
    Processor time, best of several calls.
    """
    torch.set_num_threads(1)
    ours = Scattering()
    for seconds in (3 * setting.size(1), 30 * setting.size(1)):
        signal = setting.signal(seconds)
        ours(signal)
        our_time, coefficients = best_time(partial(ours, signal))
        peers = {}
        for backend, audio in [("numpy", signal), ("torch", torch.from_numpy(signal))]:
            peer = Scattering1D(J=13, shape=len(signal), Q=(4, 1), T=2**13, frontend=backend)
            peer(audio)
            peers[backend], theirs = best_time(partial(peer, audio))
        backend = min(peers, key=peers.__getitem__)
        (frames, paths), (peer_paths, peer_frames) = coefficients.shape, theirs.shape
        check = f"{paths} paths by {frames} frames, against {peer_paths} by {peer_frames}"
        _require(paths >= peer_paths and abs(frames - peer_frames) <= 2, check)
        times = our_time, peers[backend]
        yield _row(setting, f"{seconds} s of audio", f"kymatio ({backend})", *times, 25, check)


def svm(setting: Setting) -> Rows:
    """One-versus-rest training at C = 1 on standardised log-scattering frames, with both solvers at
    their default tolerances. To have enough distinct frames, clips are reused at playback speeds
    within 6 % of their own. Our objective may exceed the peer's by at most 0.1 % in any class.
    Processor time.
    """
    largest = setting.size(80_000, least=2000)
    frames, labels = _scattering_frames(setting, largest)
    LinearSVM().fit(scale(frames[:1000].astype(float)).astype(np.float32), labels[:1000])
    for size in (largest // 10, largest):
        x, y = scale(frames[:size].astype(float)).astype(np.float32), labels[:size]
        our_time, ours = best_time(partial(LinearSVM().fit, x, y))
        peer_time, peer = best_time(partial(LinearSVC().fit, x, y))
        ratios = _objectives(ours, x, y) / _objectives(peer, x, y)
        check = f"our objective is {ratios.min():.4f} to {ratios.max():.4f} of theirs, by class"
        _require(ratios.max() <= 1.001, check)
        yield _row(setting, f"{size:,} frames", "LinearSVC", our_time, peer_time, 50, check)


def divergences(setting: Setting) -> Rows:
    """Every pair of 50-component mixtures of MFCCs, from 2,000 samples of each. Both sides are
    given the same mixtures and draw the same samples; the peer calls GaussianMixture.score for each
    pair. Fitting is not counted. Divergences must agree within 0.1 %, or 0.001 nats if that is
    more. Processor time.
    """
    largest = setting.size(200, least=20)
    frames = extract(setting.data.clips.sample(frac=1, random_state=0).head(2 * largest), mfcc)
    fitted = bag_of_frames.fit_bags(frames)
    fitted = [bag for bag in fitted if len(bag.mixture.weights) == 50][:largest]
    bag_of_frames.cross_entropies(fitted[:2])
    for bags in (fitted[: len(fitted) // 10], fitted):
        our_time, ours = best_time(
            partial(bag_of_frames.cross_entropies, bags, n_samples=SAMPLES, n_jobs=1)
        )
        peer_time, theirs = best_time(partial(_scikit_cross_entropies, bags))
        ours, theirs = bag_of_frames.divergences(ours), bag_of_frames.divergences(theirs)
        error = (abs(ours - theirs) / np.maximum(theirs, 1)).max()
        check = f"divergences differ by at most {error:.0e} of their value"
        _require(error <= 1e-3, check)
        yield _row(setting, f"{len(bags)} mixtures", "scikit-learn", our_time, peer_time, 10, check)


def classification(setting: Setting) -> Rows:
    """The whole chapter under papermill, with an empty feature cache, against a plain script of
    librosa, kymatio and scikit-learn that trains the same two systems on the same folds. The script
    stops at two accuracies; the chapter also checks the audio, tests significance and draws its
    figures. Wall time from starting Python, with compiled code already stored.
    """
    warm_up(setting.folder, "classification")
    least = 2 * setting.data.clips.label.nunique()
    for size in (setting.size(40, least), setting.size(400, 2 * least)):
        folder = setting.folder / str(size)
        folder.mkdir()
        sample = load_dataset(setting.source, max_clips=size).clips
        sample[["path", "start", "end", "label", "recording"]].to_csv(
            folder / "clips.csv", index=False
        )
        clips = load_dataset(folder).clips
        clips.to_csv(folder / "folds.csv", index=False)
        ours = run_chapter("classification", folder, folder / "ours", cores=1)
        script = ["-m", "benchmarks.plain_script", folder / "folds.csv", folder / "theirs.csv"]
        peer = run_python(script, cores=1)
        scores = read_table(folder / "ours/classification").query("condition == 'default'")
        mine = scores.set_index("method")["mean"]
        theirs = pd.read_csv(folder / "theirs.csv").iloc[0]
        check = "accuracy " + ", ".join(
            f"{mine[method]:.1f} against {theirs[method]:.1f} ({name})"
            for method, name in [("scattering_svm", "scattering"), ("mfcc_gmm", "baseline")]
        )
        described = f"{len(clips)} clips of {clips.seconds.median():.0f} s"
        yield _row(setting, described, "plain script", ours.seconds, peer.seconds, 20, check)


def _row(
    setting: Setting, size: str, peer: str, ours: float, theirs: float, target: int, check: str
) -> dict[str, Any]:
    times = {"seconds": ours, "peer_seconds": theirs, "speedup": theirs / ours, "target": target}
    return {"dataset": setting.data.name, "size": size, "peer": peer, **times, "check": check}


def _require(agreed: bool, check: str) -> None:
    if not agreed:
        raise BenchmarkError(f"The two sides disagree: {check}.")


def _scattering_frames(setting: Setting, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`count` frames and their labels, in random order."""
    rng, transform = np.random.default_rng(0), Scattering()
    clips = cycle(setting.data.clips.sample(frac=1, random_state=0).to_dict("records"))
    frames: list[np.ndarray] = []
    labels: list[str] = []
    while len(labels) < count:
        clip = next(clips)
        signal = np.trim_zeros(mix(load_clip(clip)))
        signal = soxr.resample(signal, SAMPLE_RATE * rng.uniform(0.94, 1.06), SAMPLE_RATE)
        if len(signal) >= transform.hop:
            frames.append(log_scattering(transform(signal)))
            labels += [clip["label"]] * len(frames[-1])
    order = rng.permutation(len(labels))[:count]
    return np.concatenate(frames)[order], np.array(labels)[order]


def _objectives(model: Any, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """LIBLINEAR's squared-hinge objective at C = 1, for each binary problem."""
    signs = np.where(y[:, None] == model.classes_[-len(model.coef_) :], 1, -1)
    losses = np.maximum(1 - signs * (x @ model.coef_.T + model.intercept_), 0) ** 2
    return ((model.coef_**2).sum(axis=1) + model.intercept_**2) / 2 + losses.sum(axis=0)


def _scikit_cross_entropies(bags: list[bag_of_frames.FittedBag]) -> np.ndarray:
    scorers: list[Callable[[np.ndarray], float]] = []
    for bag in bags:
        model = GaussianMixture(len(bag.mixture.weights), covariance_type="diag")
        model.weights_, model.means_ = bag.mixture.weights, bag.mixture.means
        model.precisions_cholesky_ = bag.mixture.variances**-0.5
        scorers.append(model.score)
    samples = (bag.mixture.sample(SAMPLES, bag.seed) for bag in bags)
    return -np.array([[score(points) for score in scorers] for points in samples])
