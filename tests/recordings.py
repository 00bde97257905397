"""Small generated recordings for the tests of audio and datasets."""

import zlib

import av
import numpy as np
import soundfile


def noise(seed, seconds=0.3, rate=44100, channels=1):
    """`(channels, samples)` of noise that 16 bits hold exactly, different for each seed or name."""
    rng = np.random.default_rng(zlib.crc32(str(seed).encode()))
    return rng.integers(-4000, 4000, (channels, round(seconds * rate))).astype(np.float32) / 2**15


def write(path, audio=None, rate=44100, subtype=None):
    """Write `audio`, or noise seeded by the path, in the format of the path's suffix."""
    audio = noise(path, rate=rate) if audio is None else np.atleast_2d(audio)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".m4a":
        layout = ["mono", "stereo"][len(audio) - 1]
        with av.open(path, "w") as container:
            stream = container.add_stream("aac", rate=rate, layout=layout)
            frame = av.AudioFrame.from_ndarray(audio.astype(np.float32), "fltp", layout)
            frame.sample_rate, frame.pts = rate, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
        return path
    with soundfile.SoundFile(path, "w", rate, len(audio), subtype) as file:
        for start in range(0, audio.shape[1], 2**15):  # the Vorbis encoder fails on long blocks
            file.write(audio[:, start : start + 2**15].T)
    return path


def write_all(folder, names):
    for name in names:
        write(folder / name)
    return folder
