"""What a dataset is made of, and what in it could mislead a score."""

import re

import numpy as np
import pandas as pd

from soundscene.audio import clip_key
from soundscene.datasets.checks import some
from soundscene.datasets.dataset import Dataset
from soundscene.datasets.folds import straddling

IMBALANCE = 2  # largest class over smallest
FEW_GROUPS = 4  # locations a class; fewer cannot fill four folds
CLIPPED = 0.001  # share of a clip's samples at full scale
SILENT = 0.2  # share of a clip that is digital silence
GIVEAWAY = 0.1  # accuracy above chance, from one incidental property
SHUFFLES = 199
MAX_RECORDINGS = 2000  # that a giveaway is measured on

_STAMP = r"(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d[-_T $]?([01]\d|2[0-3])[-_:.h]?([0-5]\d)"
_CLOCK = r"(?i)(?<![\d:+-])([01]?\d|2[0-3])(?:[:h]([0-5]\d)(?::[\d.]+)?|$)\s*(am|pm)?"

Finding = tuple[bool | None, str]  # whether to beware (None if it cannot be told), and why


def morphology(clips: pd.DataFrame) -> dict[str, float]:
    """The columns of the first paper's Table 1, which counts recordings rather than clips."""
    seconds = clips.groupby(["label", "recording"]).seconds.sum()
    per_class = seconds.groupby("label").size()
    return {
        "recordings": clips.recording.nunique(),
        "per_class_mean": per_class.mean(),
        "per_class_std": per_class.std(),
        "seconds_mean": seconds.mean(),
        "seconds_std": seconds.std(),
    }


def audit(data: Dataset) -> pd.DataFrame:
    """Return a `verdict` (clear, beware or unknown) and a `finding` for each `check`."""
    clips, seed = data.clips, data.seed
    angle = 2 * np.pi * hour_of_day(clips) / 24
    suffix = clips.file.str.rsplit(".", n=1).str[-1].str.lower()
    formats = suffix + clips.sample_rate.astype(str) + clips.n_channels.astype(str)
    findings = {
        "balance": _balance(clips),
        "locations": _locations(data),
        "folds": _overlap(data),
        "duplicates": _duplicates(clips),
        "clipping": _affected(clips, clips.clipped > CLIPPED, "0.1 % of samples at full scale"),
        "silence": _affected(clips, clips.silent > SILENT, "20 % digital silence"),
        "level": _giveaway(clips, clips[["level_db"]], "Level", seed),
        "hour of day": _giveaway(
            clips, pd.DataFrame({"x": np.cos(angle), "y": np.sin(angle)}), "The hour", seed
        ),
        "format": _giveaway(
            clips, pd.get_dummies(formats, dtype=float), "File type, rate or channel count", seed
        ),
    }
    verdicts = {True: "beware", False: "clear", None: "unknown"}
    rows = [(check, verdicts[beware], text) for check, (beware, text) in findings.items()]
    return pd.DataFrame(rows, columns=["check", "verdict", "finding"])


def hour_of_day(clips: pd.DataFrame) -> pd.Series:
    """When each clip starts, from a name such as `20240501_053000.wav` or a column of times."""
    parts = clips.file.str.extract(_STAMP).astype(float)
    hours = parts[0] + parts[1] / 60
    for name in clips.columns:
        if re.search(r"time|hour|date", name.lower()):
            text = clips[name].astype(str).str.replace("T", " ")
            if "hour" not in name.lower():
                text = text.where(text.str.contains(r"\d[:h]\d"), "")
            parts = text.str.extract(_CLOCK)
            hour, half = parts[0].astype(float), parts[2].fillna("").str.lower()
            hour = hour.where(half == "", hour % 12 + 12 * (half == "pm"))
            hours = hours.fillna(hour + parts[1].astype(float).fillna(0) / 60)
    return (hours + clips.start / 3600) % 24


def _balance(clips: pd.DataFrame) -> Finding:
    sizes = clips.label.value_counts()
    low, high = sizes.min(), sizes.max()
    if low == high:
        return False, f"Every class has {low:,} clips."
    return bool(high > IMBALANCE * low), f"Classes have from {low:,} to {high:,} clips."


def _locations(data: Dataset) -> Finding:
    spread = data.groups.groupby(data.clips.label).nunique()
    few = spread.index[spread < FEW_GROUPS]
    known = bool(data.clips.location.notna().any())
    unit = "locations" if known else "recordings"
    text = f"Every class has at least {spread.min():,} {unit}."
    if len(few):
        text = f"Fewer than {FEW_GROUPS} {unit} for {some(few)}."
    if known:
        return bool(len(few)), text
    return True if len(few) else None, f"None are given. {text}"


def _overlap(data: Dataset) -> Finding:
    clips = data.clips
    if clips.fold.isna().all():
        return True, "No folds can keep locations and recordings whole. Classification says why."
    units = ["recording", "location"] if clips.location.notna().any() else ["recording"]
    texts = [
        f"{unit.capitalize()}s on both sides of a split: {some(split)}."
        for unit in units
        if (split := straddling(clips.fold, clips[unit]))
    ]
    return bool(texts), " ".join(texts) or f"No {' or '.join(units)} is on both sides of a split."


def _duplicates(clips: pd.DataFrame) -> Finding:
    keys = pd.Series([clip_key(clip) for clip in clips.to_dict("records")], clips.index)
    if keys.is_unique:
        return False, "No two clips hold identical audio."
    copies = clips[keys.duplicated(keep=False)]
    torn = (copies.label.groupby(keys).transform("nunique") > 1).sum()
    files = copies.assign(key=keys).sort_values(["key", "file"]).file.unique()
    return True, (
        f"{len(copies):,} clips have an identical twin, {torn:,} of them in another class: "
        f"{some(files, 4)}. Twins count as one recording."
    )


def _affected(clips: pd.DataFrame, affected: pd.Series, what: str) -> Finding:
    if not affected.any():
        return False, f"No clip has over {what}."
    shares = affected.groupby(clips.label).mean()
    return True, (
        f"Over {what} in {affected.sum():,} of {len(clips):,} clips, most often in "
        f"{some([shares.idxmax()])} ({100 * shares.max():.0f} % of its clips)."
    )


def _giveaway(clips: pd.DataFrame, values: pd.DataFrame, what: str, seed: int) -> Finding:
    """How well `values` alone name a recording's class, against the same with shuffled labels."""
    known = values.notna().all(axis=1)
    if known.mean() < 0.5:
        return None, f"{what} is in neither the files' names nor a column."
    if (values[known].nunique() == 1).all():
        return False, f"{what} never varies."
    means = values[known].groupby([clips.label, clips.recording]).mean()
    rng = np.random.default_rng(seed)
    means = means.sample(min(len(means), MAX_RECORDINGS), random_state=rng)
    means = means[means.groupby("label").transform("size") > 1]
    labels, classes = pd.factorize(means.index.get_level_values("label"))
    if len(classes) < 2:
        return None, "Too few recordings to tell."
    points = means.to_numpy()
    accuracy, chance = _nearest_mean_accuracy(points, labels), 1 / len(classes)
    lucky = sum(
        _nearest_mean_accuracy(points, rng.permutation(labels)) >= accuracy - 1e-9
        for _ in range(SHUFFLES)
    )
    beware = accuracy >= chance + GIVEAWAY and (lucky + 1) / (SHUFFLES + 1) <= 0.05
    return bool(beware), (
        f"{what} alone names the class of {100 * accuracy:.0f} % of recordings; "
        f"chance is {100 * chance:.0f} %."
    )


def _nearest_mean_accuracy(points: np.ndarray, labels: np.ndarray) -> float:
    """Mean class accuracy of giving each point, left out in turn, to the nearest class mean."""
    members = labels[:, None] == np.arange(labels.max() + 1)
    sizes = members.sum(axis=0)
    distances = np.linalg.norm(points[:, None] - members.T @ points / sizes[:, None], axis=2)
    # Leaving a point out moves its own class's mean away from it by this factor.
    distances[members] *= (sizes / (sizes - 1))[labels]
    nearest = distances <= distances.min(axis=1, keepdims=True) + 1e-9
    credit = nearest[members] / nearest.sum(axis=1)
    return float((np.bincount(labels, credit) / sizes).mean())
