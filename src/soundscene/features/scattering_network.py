"""A tree of decimating filters, moduli and averages, through which audio is streamed.

A signal at level L is sampled once in 2ᴸ samples of the audio, and its sample n falls at time
n·2ᴸ. Filters look both ways, so signals start before time 0. The audio is zero outside its ends.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from soundscene.audio import mix
from soundscene.errors import InputError
from soundscene.features.scattering_kernels import CHUNK, MAX_STRIDE, NODE, OVERLAP, TAP, advance
from soundscene.features.wavelets import Taps, Wavelet, halfband_taps, lowpass, wavelet_taps
from soundscene.lanes import WIDTH

AUDIO_HALFBAND = (23, 8.0)  # reach and Kaiser β; a spectrum can span 80 dB
ENVELOPE_HALFBAND = (7, 5.0)


@dataclass(eq=False)
class Signal:
    """The audio, or something filtered from it."""

    level: int = 0
    taps: Taps | None = None
    is_envelope: bool = False
    readers: list[Signal] = field(default_factory=list)
    _halved: Signal | None = None

    def at(self, level: int) -> Signal:
        """Return this signal low-passed and decimated to `level`, if it is not that slow yet."""
        if level <= self.level:
            return self
        if self._halved is None:
            taps = halfband_taps(*(ENVELOPE_HALFBAND if self.is_envelope else AUDIO_HALFBAND))
            self._halved = Signal(self.level + 1, taps, self.is_envelope)
            self.readers.append(self._halved)
        return self._halved.at(level)

    def envelope(self, wavelet: Wavelet, frequency: float, level: int) -> Signal:
        """Return |signal ∗ ψ| at `level` or finer; `frequency` is in cycles an audio sample."""
        taps = wavelet_taps(wavelet, round(frequency * 2**self.level, 12))
        self.readers.append(
            Signal(min(level, self.level + MAX_STRIDE.bit_length() - 1), taps, True)
        )
        return self.readers[-1]

    def tree(self) -> list[Signal]:
        """Return this signal and all that follow from it, each after its source."""
        return [self] + [*reader.tree() for reader in self.readers]


class Network:
    """Averages `outputs`, which follow from `audio`, over a window `T`, four times a window.

    Frame i is centred at (i + ½)·T/4. One network can run on several threads at once.
    """

    def __init__(self, audio: Signal, outputs: Sequence[Signal], T: int) -> None:
        self._hop, self._columns = 2 * T // OVERLAP, len(outputs)
        signals = audio.tree()
        self._is_envelope = np.array([signal.is_envelope for signal in signals])
        nodes = {signal: dict.fromkeys(NODE.names or (), 0) | {"column": -1} for signal in signals}
        self._windows = _attach_windows(nodes, outputs, T)
        _link(nodes)
        self._pitch = _size_tapes(nodes)
        self._taps = _tabulate_taps(nodes, self._pitch)
        self._nodes = np.array([tuple(node.values()) for node in nodes.values()], dtype=NODE)

    def run(self, blocks: Iterable[np.ndarray], mixes: Sequence[float]) -> np.ndarray:
        """Return `(mixes, frames, outputs)` for consecutive `(channels, samples)` blocks."""
        blocks = iter(blocks)
        first = next(blocks, np.zeros((1, 0), dtype=np.float32))
        share_ears = len(first) == 2 and len(mixes) > 2
        gains = np.stack([mix(np.eye(2, dtype=np.float32), alpha) for alpha in mixes])

        nodes = self._nodes.copy()
        nodes["rows"] = np.where(self._is_envelope | (not share_ears), len(mixes), 2)
        sizes = nodes["rows"] * nodes["capacity"]
        nodes["base"] = sizes.cumsum() - sizes
        memory = np.zeros(sizes.sum(), dtype=np.float32)
        phases = np.zeros((len(mixes), MAX_STRIDE, self._pitch), dtype=np.float32)
        state = nodes, self._taps, self._windows, gains, memory, phases

        frames = np.zeros((len(mixes), 0, self._columns), dtype=np.float32)
        length = 0
        for block in chain([first], blocks):
            if block.ndim != 2 or len(block) != len(first):
                raise InputError(
                    f"A block has shape {block.shape}. Give (channels, samples), "
                    "with the same channels throughout."
                )
            length += block.shape[1]
            if (needed := length // self._hop + OVERLAP) > frames.shape[1]:
                frames, filled = np.zeros((len(mixes), 2 * needed, self._columns), "f4"), frames
                frames[:, : filled.shape[1]] = filled
            if not share_ears and (len(block), len(mixes)) != (1, 1):
                block = np.stack([mix(block, alpha) for alpha in mixes])
            advance(np.require(block, np.float32, ["C", "W"]), False, *state, frames)
        advance(np.zeros((1, 0), dtype=np.float32), True, *state, frames)

        # An envelope that was decimated before its average can dip just under zero.
        frames = np.maximum(frames[:, : length // self._hop], 0)
        if not np.isfinite(frames).all():
            raise InputError("The signal's samples are too large. Scale them to lie within ±1.")
        return frames


_Nodes = dict[Signal, dict[str, int]]


def _attach_windows(nodes: _Nodes, outputs: Sequence[Signal], T: int) -> np.ndarray:
    """Give each output its column, and return the low-pass filter at every level, end to end."""
    windows: list[np.ndarray] = []
    starts = {}
    for level in sorted({signal.level for signal in outputs}):
        starts[level] = sum(map(len, windows))
        windows.append(lowpass(np.arange(-T, T, 2**level), T) * 2**level)
    for column, signal in enumerate(outputs):
        per_hop = 2 * T // OVERLAP >> signal.level
        nodes[signal].update(column=column, window=starts[signal.level], per_hop=per_hop)
    return np.concatenate(windows, dtype=np.float32)


def _link(nodes: _Nodes) -> None:
    """Chain each signal's readers, and note how far their filters reach."""
    index = {signal: position for position, signal in enumerate(nodes)}
    for signal, node in nodes.items():
        for reader in sorted(signal.readers, key=lambda reader: reader.level):
            assert reader.taps is not None
            nodes[reader].update(
                stride=1 << reader.level - signal.level,
                back=int(reader.taps.lags.max()),
                ahead=-int(reader.taps.lags.min()),
                is_wavelet=np.iscomplexobj(reader.taps.weights),
                sibling=node["reader"],
            )
            node["reader"] = index[reader]


def _size_tapes(nodes: _Nodes) -> int:
    """Start each tape on zeros and give it room for the worst case; return the largest."""
    arriving = {next(iter(nodes)): CHUNK}
    for signal, node in nodes.items():
        readers = [nodes[reader] for reader in signal.readers]
        # No reader, and no average, leaves this many samples waiting.
        waiting = max(
            [node["per_hop"]] + [r["back"] + r["ahead"] + WIDTH * r["stride"] for r in readers]
        )
        for reader, r in zip(signal.readers, readers, strict=True):
            r["stop"] = (node["stop"] - r["ahead"]) // r["stride"]
            arriving[reader] = (arriving[signal] + waiting) // r["stride"] + WIDTH
        if per_hop := node["per_hop"]:
            node["hop"] = (node["stop"] - per_hop // 2) // per_hop
        node["start"] = (node["stop"] - waiting) // MAX_STRIDE * MAX_STRIDE
        node["padding"] = waiting
        # Whole vectors are read and written past the last sample, and discarding is lazy.
        node["capacity"] = (arriving[signal] + 2 * waiting) // WIDTH * WIDTH + 8 * WIDTH
    return max(node["capacity"] for node in nodes.values())


def _tabulate_taps(nodes: _Nodes, pitch: int) -> np.ndarray:
    """Return every distinct filter's taps, with their places among phases `pitch` apart."""
    tables: list[np.ndarray] = []
    places = {}
    for signal, node in nodes.items():
        if signal.taps is None:
            continue
        if (key := (id(signal.taps), node["stride"])) not in places:
            step, phase = np.divmod(-signal.taps.lags, node["stride"])
            table = np.empty(len(step), dtype=TAP)
            table["offset"] = phase * pitch + step
            table["real"], table["imaginary"] = signal.taps.weights.real, signal.taps.weights.imag
            first = sum(map(len, tables))
            places[key] = {"first_tap": first, "last_tap": first + len(table)}
            tables.append(table)
        node.update(places[key])
    return np.concatenate(tables)
