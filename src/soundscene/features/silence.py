"""Finding the frames that describe nothing but digital silence."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from soundscene.audio import mix

CELL = 64  # samples: the resolution at which silence is tracked
THRESHOLD = 2.0**-25  # half a step of 24-bit audio


class SilenceTracker:
    """Watches blocks of audio go by, then says which frames of each mix were silent."""

    def __init__(self, mixes: Sequence[float]) -> None:
        self._mixes = mixes
        self._sounding = [np.zeros((len(mixes), 0), dtype=bool)]

    def watch(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Yield `(channels, samples)` blocks unchanged."""
        rest = None
        for block in blocks:
            joined = block if rest is None or not rest.size else np.hstack([rest, block])
            whole = joined.shape[1] // CELL * CELL
            self._note(joined[:, :whole])
            rest = joined[:, whole:].copy()
            yield block
        if rest is not None and rest.size:
            self._note(np.pad(rest, [(0, 0), (0, CELL - rest.shape[1])]))

    def silent(self, n_frames: int, hop: int, span: tuple[int, int]) -> np.ndarray:
        """Return booleans `(mixes, frames)`, given the samples `span` of frame 0."""
        counts = np.pad(np.hstack(self._sounding).cumsum(axis=1, dtype=np.int32), [(0, 0), (1, 0)])
        starts = hop * np.arange(n_frames)
        first = np.clip(-(-(starts + span[0]) // CELL), 0, counts.shape[1] - 1)
        last = np.clip((starts + span[1]) // CELL, 0, counts.shape[1] - 1)
        return counts[:, last] == counts[:, first]

    def _note(self, audio: np.ndarray) -> None:
        cells = audio.reshape(len(audio), -1, CELL)
        rows = []
        for alpha in self._mixes:
            # The first sample settles nearly every cell; only the rest are read whole.
            sounding = np.abs(mix(cells[:, :, 0], alpha)) > THRESHOLD
            doubtful = mix(cells[:, ~sounding].reshape(len(audio), -1), alpha)
            sounding[~sounding] = (np.abs(doubtful) > THRESHOLD).reshape(-1, CELL).any(axis=1)
            rows.append(sounding)
        self._sounding.append(np.array(rows))
