"""The compiled loops that move samples through a network of filters.

Each node of the network owns a tape: one row for each ear or mix, holding the samples that the
node has produced and its readers still need. The tapes are the whole state carried between
blocks. Every sample is summed in the same order wherever it falls in a block, so the result is
the same to the last bit however the signal is cut.
"""

import numpy as np
from numba import njit

from soundscene.lanes import WIDTH, alternate, fill, load, modulus, multiply_add, store

CHUNK = 2**15  # samples of audio taken in at a time, few enough to stay in the processor's cache
MAX_STRIDE = 4
OVERLAP = 8  # hops that the averaging window covers

NODE = np.dtype(
    [
        (name, np.int64)
        for name in (
            # Its filter: sample n reads the source from n·stride − back to n·stride + ahead.
            *("stride", "back", "ahead", "first_tap", "last_tap", "is_wavelet"),
            # Its first reader and the next reader of its own source; 0 where there is none.
            *("reader", "sibling"),
            # Its tape: row r holds samples [start, stop) from base + r·capacity in the memory.
            *("base", "capacity", "rows", "start", "stop", "padding"),
            # Its average: the output column or −1, the window, samples a hop, and the next hop.
            *("column", "window", "per_hop", "hop"),
        )
    ]
)
TAP = np.dtype([("offset", np.int64), ("real", np.float32), ("imaginary", np.float32)])

# Nothing here allocates, so numba's reference counting is left out.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_inner = njit(no_cpython_wrapper=True, **_OPTIONS)
_summing = njit(no_cpython_wrapper=True, fastmath={"reassoc", "contract"}, **_OPTIONS)


@_inner
def _split(node: np.void, stride: int, memory: np.ndarray, phases: np.ndarray) -> None:
    """Deal a tape into `stride` phases, so that a decimating filter reads adjacent samples."""
    pitch = phases.shape[2]
    for row in range(node["rows"]):
        for n in range(0, (node["stop"] - node["start"]) // stride + 1, WIDTH):
            source = node["base"] + row * node["capacity"] + n * stride
            target = row * MAX_STRIDE * pitch + n
            if stride == 1:
                store(phases, target, load(memory, source))
                continue
            even, odd = alternate(load(memory, source), load(memory, source + WIDTH))
            if stride == 4:
                later = alternate(
                    load(memory, source + 2 * WIDTH), load(memory, source + 3 * WIDTH)
                )
                even, third = alternate(even, later[0])
                odd, fourth = alternate(odd, later[1])
                store(phases, target + 2 * pitch, third)
                store(phases, target + 3 * pitch, fourth)
            store(phases, target, even)
            store(phases, target + pitch, odd)


@_inner
def _convolve(node: np.void, taps: np.ndarray, phases: np.ndarray, source: int) -> tuple:
    """Return the real and imaginary parts of the next `WIDTH` outputs of a node's filter."""
    real = imaginary = fill(0)
    if node["is_wavelet"]:
        for k in range(node["first_tap"], node["last_tap"]):
            tap = taps[np.uint64(k)]
            samples = load(phases, source + tap["offset"])
            real = multiply_add(tap["real"], samples, real)
            imaginary = multiply_add(tap["imaginary"], samples, imaginary)
    else:
        for k in range(node["first_tap"], node["last_tap"]):
            tap = taps[np.uint64(k)]
            real = multiply_add(tap["real"], load(phases, source + tap["offset"]), real)
    return real, imaginary


@_inner
def _filter(
    source: np.void,
    node: np.void,
    count: int,
    taps: np.ndarray,
    gains: np.ndarray,
    memory: np.ndarray,
    phases: np.ndarray,
) -> None:
    """Append `count` samples to a node's tape, from the phases of its source."""
    first = node["stop"] - source["start"] // node["stride"]
    end = node["base"] + node["stop"] - node["start"]
    row_size = MAX_STRIDE * phases.shape[2]
    if node["rows"] == source["rows"]:
        for row in range(node["rows"]):
            for n in range(0, count, WIDTH):
                value, imaginary = _convolve(node, taps, phases, row * row_size + first + n)
                if node["is_wavelet"]:
                    value = modulus(value, imaginary)
                store(memory, end + row * node["capacity"] + n, value)
    else:
        # Filtering is linear: filter each ear once, and mix just before the modulus.
        for n in range(0, count, WIDTH):
            left = _convolve(node, taps, phases, first + n)
            right = _convolve(node, taps, phases, row_size + first + n)
            for row in range(node["rows"]):
                a, b, zero = fill(gains[row, 0]), fill(gains[row, 1]), fill(0)
                real = multiply_add(a, left[0], multiply_add(b, right[0], zero))
                imaginary = multiply_add(a, left[1], multiply_add(b, right[1], zero))
                store(memory, end + row * node["capacity"] + n, modulus(real, imaginary))
    node["stop"] += count


@_summing
def _average(node: np.void, windows: np.ndarray, memory: np.ndarray, frames: np.ndarray) -> int:
    """Add each whole hop of a tape to the frames it overlaps; return the first sample left."""
    size = node["per_hop"]
    first = node["hop"] * size + size // 2
    while first + size <= node["stop"]:
        for row in range(node["rows"]):
            source = node["base"] + row * node["capacity"] + first - node["start"]
            for part in range(OVERLAP):
                frame = node["hop"] + OVERLAP // 2 - part
                if 0 <= frame < frames.shape[1]:
                    window = node["window"] + part * size
                    total = np.float32(0)
                    for n in range(size):
                        total += windows[np.uint64(window + n)] * memory[np.uint64(source + n)]
                    frames[row, frame, node["column"]] += total
        node["hop"] += 1
        first += size
    return first


@_inner
def _discard(node: np.void, needed: int, memory: np.ndarray) -> None:
    """Move the samples from `needed` onwards to the front of a tape."""
    shift = (needed - node["start"]) // MAX_STRIDE * MAX_STRIDE
    if shift >= WIDTH:
        node["start"] += shift
        for row in range(node["rows"]):
            front = node["base"] + row * node["capacity"]
            for n in range(front, front + node["stop"] - node["start"], WIDTH):
                store(memory, n, load(memory, n + shift))


@njit(cache=True, **_OPTIONS)
def advance(
    audio: np.ndarray,
    last: bool,
    nodes: np.ndarray,
    taps: np.ndarray,
    windows: np.ndarray,
    gains: np.ndarray,
    memory: np.ndarray,
    phases: np.ndarray,
    frames: np.ndarray,
) -> None:
    """Run `(ears, samples)` of audio through the nodes, adding to `(mixes, frames, columns)`.

    With `last`, the audio must be empty: each tape is followed by zeros until its readers finish.
    """
    for offset in range(0, audio.shape[1] + last, CHUNK):
        root = nodes[0]
        length = min(CHUNK, audio.shape[1] - offset)
        for row in range(root["rows"]):
            end = row * root["capacity"] + root["stop"] - root["start"]
            for n in range(length):
                memory[np.uint64(end + n)] = audio[row, np.uint64(offset + n)]
        root["stop"] += length

        for node in nodes:
            if last:
                for row in range(node["rows"]):
                    end = node["base"] + row * node["capacity"] + node["stop"] - node["start"]
                    for n in range(0, node["padding"], WIDTH):
                        store(memory, end + n, fill(0))
                node["stop"] += node["padding"]
            needed = (
                _average(node, windows, memory, frames) if node["column"] >= 0 else node["stop"]
            )
            index, split = node["reader"], 0
            while index:
                reader = nodes[index]
                stride = reader["stride"]
                spare = node["stop"] - 1 - reader["ahead"] - (reader["stop"] - 1) * stride
                if spare >= WIDTH * stride:
                    if split != stride:
                        _split(node, stride, memory, phases)
                        split = stride
                    count = spare // (WIDTH * stride) * WIDTH
                    _filter(node, reader, count, taps, gains, memory, phases)
                needed = min(needed, reader["stop"] * stride - reader["back"])
                index = reader["sibling"]
            _discard(node, needed, memory)
