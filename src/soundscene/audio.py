"""Read, cut, resample and mix audio. Every signal is float32, channels first, at 44.1 kHz."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
lazy import av
lazy import soxr

from soundscene.errors import InputError

SAMPLE_RATE = 44_100
MIXES = (-1.0, -0.5, 0.0, 0.5, 1.0)  # from the right ear alone to the left ear alone

BLOCK = 2**17  # samples decoded at a time
RUN_UP = 1  # seconds decoded before a cut, for a lossy decoder to settle
RATES = (1_000, 1_000_000)  # the sampling rates accepted, in hertz
_OPTIONS = {
    # Only containers that hold their own audio: a playlist would have FFmpeg open other files.
    "format_whitelist": "wav,w64,aiff,caf,flac,wv,ogg,mp3,aac,mov,matroska",
    "max_probe_packets": "1",
    "probesize": "32",
}

Channels = str | int | Sequence[int] | None

# Once it has freed a large array, glibc's allocator keeps smaller ones for reuse. Otherwise every
# block of audio is fetched anew from the system, which takes as long as decoding it.
np.empty(30 * 2**20, np.uint8)


def load_audio(
    path: str | os.PathLike[str],
    *,
    start: float | None = None,
    end: float | None = None,
    channels: Channels = None,
) -> np.ndarray:
    """Return float32 `(channels, samples)` at 44.1 kHz from a WAV, FLAC, OGG, MP3, AIFF or M4A.

    Args:
        path: The file, at any sampling rate.
        start: Where to begin, in seconds.
        end: Where to stop, in seconds.
        channels: The one or two channels to keep, counted from 1, such as `"1,2"`. A file with
            more than two needs this choice.
    """
    first = 0.0 if start is None or np.isnan(start) else start
    last = None if end is None or np.isnan(end) else end
    if first < 0 or (last is not None and last <= first):
        raise InputError(f"{path} cannot be cut from {start} to {end} s. Give 0 ≤ start < end.")
    return _whole(_stream(path, first, last, channels, 0), path)


def mix(audio: np.ndarray, alpha: float = 0.0) -> np.ndarray:
    """Return the mono signal `(1 + α)/2 · left + (1 − α)/2 · right`. Mono audio passes through.

    Example:
        >>> mix(np.array([[1.0, 1.0], [0.0, -1.0]]), alpha=0.5)
        array([0.75, 0.5 ])
    """
    audio = np.asarray(audio)
    if audio.ndim == 1:
        return audio
    if audio.ndim != 2 or len(audio) not in (1, 2):
        raise InputError(
            f"The audio has shape {audio.shape}. Give (1, samples) or (2, samples), channels first."
        )
    if len(audio) == 1:
        return audio[0]
    return float((1 + alpha) / 2) * audio[0] + float((1 - alpha) / 2) * audio[1]


def stream_clip(clip: Mapping[str, Any]) -> Iterator[np.ndarray]:
    """Yield one row of a dataset's `.clips` as `(1 or 2, n)` blocks, in constant memory."""
    cut = clip["start"], clip["end"]
    return _stream(clip["path"], *cut, clip["kept_channels"], clip["shared_rate"])


def load_clip(clip: Mapping[str, Any]) -> np.ndarray:
    """Return one row of a dataset's `.clips` as `(1 or 2, samples)`."""
    return _whole(stream_clip(clip), clip["path"])


def clip_key(clip: Mapping[str, Any]) -> str:
    """Identify the audio that `stream_clip` yields, whatever the file is called."""
    first, last = (round(clip[edge] * clip["sample_rate"]) for edge in ("start", "end"))
    return f"{clip['digest']}:{first}:{last}:{clip['shared_rate']}"


def parse_channels(channels: Channels) -> tuple[int, ...]:
    """Read a choice of channels as numbers counted from 1; no choice gives `()`."""
    if channels is None:
        return ()
    words = str(channels).strip("[]() ").lower().replace(",", " ").split()
    words = [{"left": "1", "right": "2"}.get(word, word) for word in words]
    if len(words) not in (1, 2) or not all(word.isdecimal() and int(word) for word in words):
        raise InputError(
            f"`channels` is {channels!r}. Name one or two channels, counted from 1: '1' or '1,2'."
        )
    return tuple(map(int, words))


def choose_channels(count: int, choice: tuple[int, ...]) -> list[int]:
    """Indices of the channels to keep out of `count`. A mono file keeps its only one."""
    if count == 1 or (count == 2 and not choice):
        return list(range(count))
    if not choice or max(choice) > count:
        raise InputError(
            f"has {count} channels. Choose one or two of them with `channels`, such as '1,2'."
        )
    return [number - 1 for number in choice]


@contextmanager
def naming(path: object) -> Iterator[None]:
    """Put a file's name before a complaint about it, such as "is empty"."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path} {error}") from None


def decode(
    path: str | os.PathLike[str], start: float = 0, end: float | None = None
) -> tuple[int, Iterator[np.ndarray]]:
    """Return a file's own rate, and its audio as float32 `(channels, n)` blocks at that rate.

    Errors do not name the file: see `naming`.
    """
    chunks = _decode(Path(path).expanduser().absolute(), start, end)
    head = next(chunks, None)
    if head is None:
        raise InputError(
            f"has no audio after {start:g} s. Correct its start."
            if start
            else "is empty. Replace it or remove it."
        )
    return head[0], (block for _, block in chain([head], chunks))


def _decode(path: Path, start: float, end: float | None) -> Iterator[tuple[int, np.ndarray]]:
    try:
        if not (size := path.stat().st_size):
            return
        # Large packets keep Python out of the loop, but FFmpeg is slow to probe the first one.
        packets = {"max_size": str(min(max(size // 100, 2**12), 2**16))}
        options = _OPTIONS | packets if path.suffix.lower() == ".wav" else _OPTIONS
        with av.open(path, container_options=options) as container:
            yield from _cut(container, start, end)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError("is missing. Restore it, or correct its path.") from None
    except PermissionError:
        raise InputError("may not be read. Change its permissions.") from None
    except av.FFmpegError, OSError, ValueError, IndexError:
        raise InputError(
            "cannot be decoded: it is damaged, or not audio. Export it again as WAV or FLAC."
        ) from None


def _cut(container: Any, start: float, end: float | None) -> Iterator[tuple[int, np.ndarray]]:
    stream = container.streams.audio[0]
    frames = container.decode(stream)
    if (frame := next(frames, None)) is None:
        return
    rate, position = frame.sample_rate, 0
    if not RATES[0] <= rate <= RATES[1]:
        raise InputError(f"is sampled at {rate} Hz. Resample it to between 1 kHz and 1 MHz.")
    if start > 2 * RUN_UP:
        origin = frame.pts
        container.seek(origin + int(Fraction(start - RUN_UP) / stream.time_base), stream=stream)
        frames = container.decode(stream)
        if (frame := next(frames, None)) is None:
            return
        position = round((frame.pts - origin) * stream.time_base * rate)
    first, last = round(start * rate), np.inf if end is None else round(end * rate)
    for block in _blocks(chain([frame], frames)):
        kept = block[:, max(first - position, 0) : int(min(last - position, BLOCK))]
        position += block.shape[1]
        if kept.size:
            yield rate, kept
        if position >= last:
            return


def _blocks(frames: Iterable[Any]) -> Iterator[np.ndarray]:
    """Gather a decoder's small frames before converting them, which saves most of the calls."""
    queue, converter = av.AudioFifo(), av.AudioResampler("flt")
    for frame in chain(frames, [None]):
        if frame is not None:
            frame.pts = None
            queue.write(frame)
        while queue.samples >= (1 if frame is None else BLOCK):
            for floats in converter.resample(queue.read(BLOCK, partial=True)):
                yield floats.to_ndarray().reshape(floats.samples, -1).T


def _stream(
    path: str | os.PathLike[str], start: float, end: float | None, channels: Channels, via: int
) -> Iterator[np.ndarray]:
    """Blocks at 44.1 kHz. Passing through the lower rate `via` gives every file the same band."""
    choice = parse_channels(channels)
    with naming(path):
        rate, blocks = decode(path, start, end)
        blocks = (block[choose_channels(len(block), choice)] for block in blocks)
        for target in (int(via) or rate, SAMPLE_RATE):
            if target != rate:
                blocks, rate = _resample(blocks, rate, target), target
        yield from (np.ascontiguousarray(block) for block in blocks if block.size)


def _resample(blocks: Iterator[np.ndarray], rate: int, target: int) -> Iterator[np.ndarray]:
    head = next(blocks)
    resampler = soxr.ResampleStream(rate, target, len(head))
    for block in chain([head], blocks):
        yield resampler.resample_chunk(np.ascontiguousarray(block.T)).T
    yield resampler.resample_chunk(np.empty((0, len(head)), np.float32), last=True).T


def _whole(blocks: Iterable[np.ndarray], path: object) -> np.ndarray:
    audio = np.hstack(list(blocks) or [np.empty((1, 0), np.float32)])
    if not np.isfinite(audio).all():
        raise InputError(f"{path} holds NaN or infinite samples. Export it again.")
    return audio
