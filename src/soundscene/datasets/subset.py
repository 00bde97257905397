"""A smaller dataset, for methods whose cost grows with the square of its size."""

from dataclasses import replace

from soundscene.datasets.dataset import Dataset
from soundscene.datasets.sampling import sample_clips


def sample_recordings(data: Dataset, max_items: int, *, seed: int = 0) -> Dataset:
    """Return `data` with at most `max_items` clips, from whole recordings; `describe` says so."""
    if len(data.clips) <= max_items:
        return data
    n_classes = data.clips.label.nunique()
    clips = sample_clips(
        data.clips, max(max_items, 2 * n_classes), seed=seed, whole_recordings=True
    )
    note = (
        f"This is a seeded sample of recordings, the same for every method, out of "
        f"{len(data.clips):,} clips; raise `max_items` to use more."
    )
    return replace(data, clips=clips, notes=[*data.notes, note])
