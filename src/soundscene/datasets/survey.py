"""What one pass through an audio file finds, remembered for as long as the file is unchanged."""

import hashlib
import json
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from soundscene.audio import decode
from soundscene.files import whole_file
from soundscene.resources import cache_folder

VERSION = 1  # of what is stored
CELLS_PER_SECOND = 10
SILENCE = 2.0**-25  # half a step of 24-bit audio
FULL_SCALE = 0.999


@dataclass(frozen=True)
class Survey:
    """A file's rate and length, a digest of each channel, and statistics of each 0.1 s cell."""

    rate: int
    samples: int
    digests: list[str]
    cells: np.ndarray  # (3, channels, cells): mean square, peak, share of samples at full scale

    def measure(self, start: float, end: float, channels: list[int]) -> dict[str, float]:
        """The level in dB, and the shares clipped and silent, of the cells within a cut."""
        size = self.rate // CELLS_PER_SECOND
        first = min(-(-round(start * self.rate) // size), self.cells.shape[2] - 1)
        last = max(round(end * self.rate) // size, first + 1)
        power, peak, clipped = self.cells[:, channels, first:last]
        # A bad sample counts even in a cell that the cut only touches.
        touched = self.cells[0, channels, round(start * self.rate) // size : last + 1]
        level = 10 * np.log10(max(power.mean(dtype=float), SILENCE**2))
        return {
            "level_db": level if np.isfinite(touched).all() else np.nan,
            "clipped": float(clipped.mean()),
            "silent": float((peak <= SILENCE).all(axis=0).mean()),
        }


def survey(path: str) -> Survey:
    """Decode a file, or recall having done so. Raises the `InputError` of `audio.decode`."""
    store = None
    # A store that is absent, damaged or read-only costs only the time to decode again.
    with suppress(OSError, ValueError, zlib.error):
        store = _store(Path(path))
        if store:
            header, cells = zlib.decompress(store.read_bytes()).split(b"\n", 1)
            rate, samples, digests = json.loads(header)
            shape = 3, len(digests), -1
            return Survey(rate, samples, digests, np.frombuffer(cells, np.float32).reshape(shape))
    found = _scan(path)
    if store:
        header = json.dumps([found.rate, found.samples, found.digests]).encode()
        with suppress(OSError), whole_file(store) as partial:
            partial.write_bytes(zlib.compress(header + b"\n" + found.cells.tobytes(), 1))
    return found


def _store(path: Path) -> Path | None:
    """Where findings are kept; nowhere for a file so new that its clock could miss an edit."""
    stat = path.stat()
    if abs(time.time() - stat.st_mtime) < 2:
        return None
    key = VERSION, str(path), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    name = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
    return cache_folder() / "surveys" / name[:2] / name


def _scan(path: str) -> Survey:
    rate, blocks = decode(path)
    size = rate // CELLS_PER_SECOND
    hashes, cells, samples = [], [], 0
    rest: np.ndarray = np.empty(0, np.float32)
    for block in blocks:
        if not samples:
            hashes = [hashlib.sha256(str(rate).encode()) for _ in block]
            rest = block[:, :0]
        samples += block.shape[1]
        joined = np.empty((len(block), rest.shape[1] + block.shape[1]), np.float32)
        np.concatenate([rest, block], axis=1, out=joined)
        for digest, channel in zip(hashes, joined[:, rest.shape[1] :], strict=True):
            digest.update(channel)
        whole = joined.shape[1] // size
        cells.append(_statistics(joined[:, : whole * size].reshape(len(block), whole, size)))
        rest = joined[:, whole * size :]
    if rest.size:
        cells.append(_statistics(rest[:, None]))
    digests = [digest.hexdigest()[:20] for digest in hashes]
    return Survey(rate, samples, digests, np.concatenate(cells, axis=2))


def _statistics(cells: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        power = np.vecdot(cells, cells) / cells.shape[2]
    peak = np.maximum(cells.max(axis=2), -cells.min(axis=2))
    clipped = np.zeros_like(peak)
    loud = peak >= FULL_SCALE
    clipped[loud] = (np.abs(cells[loud]) >= FULL_SCALE).mean(axis=1)
    return np.stack([power, peak, clipped])
