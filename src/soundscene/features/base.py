"""What the package's own features have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np

from soundscene.errors import InputError

BLOCK = 2**18  # samples handed to `compute` at a time by `transform`


class Feature(ABC):
    """A transform from audio to frames that can be streamed and cached.

    Subclasses are frozen dataclasses: their `repr` names every setting, and keys the cache.
    """

    @property
    @abstractmethod
    def hop(self) -> int:
        """Samples from one frame to the next."""

    @property
    @abstractmethod
    def span(self) -> tuple[int, int]:
        """The samples `[first, last)` that frame 0 describes; frame `i` lies `i * hop` later."""

    @abstractmethod
    def compute(self, blocks: Iterable[np.ndarray], mixes: Sequence[float]) -> np.ndarray:
        """Return float32 `(mixes, frames, d)` for consecutive `(channels, samples)` blocks.

        Blocks may have any length, and the result does not depend on where they are cut.
        A signal too short for one frame gives no frames.
        """

    def transform(self, signal: np.ndarray) -> np.ndarray:
        """Return `(frames, d)` for a mono signal at 44.1 kHz."""
        signal = np.asarray(signal, dtype=np.float32)
        if signal.ndim == 2 and len(signal) == 1:
            signal = signal[0]
        if signal.ndim != 1:
            raise InputError(
                f"The signal has shape {signal.shape}, but must be mono. "
                "Mix its channels first, with soundscene.mix(audio)."
            )
        frames = self.compute(_finite_blocks(signal), (0.0,))[0] if len(signal) else signal
        if not len(frames):
            raise InputError(
                f"The signal has {len(signal)} samples, too few for one frame. Give a longer one."
            )
        return frames

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        return self.transform(signal)


def _finite_blocks(signal: np.ndarray) -> Iterable[np.ndarray]:
    for start in range(0, len(signal), BLOCK):
        block = signal[None, start : start + BLOCK]
        if not np.isfinite(block).all():
            raise InputError("The signal holds NaN or infinite samples. Remove or replace them.")
        yield block
