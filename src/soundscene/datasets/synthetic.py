"""The embedded dataset: seeded binaural scenes, made of textures and events.

Clips are nested in recordings, and recordings in locations, as in a field study:

- a *class* says which sources are usual, how loud and how frequent. Most sources occur in several;
- a *location* has its own balance of them, its own pitch for each, and its own acoustics;
- a *recording* is one visit, when everything is a little louder or quieter and new events occur;
- a *clip* is a stretch of a recording.

These scenes demonstrate the methods. They are no evidence for or against either paper.
"""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import soundfile
from numpy.random import Generator
from scipy import fft

from soundscene.audio import SAMPLE_RATE
from soundscene.datasets import synthetic_sources as sources
from soundscene.parallel import map_jobs
from soundscene.spatial import place

VERSION = 1  # raise it whenever the audio changes, so that stored copies are written again
LOCATIONS, RECORDINGS, CLIPS = 4, 2, 2  # in each class, location and recording
CLIP_SECONDS = 5
FULL_SCALE = 96  # the sound level, in decibels, of a signal whose root mean square is 1
NOISE_FLOOR = 25  # the level of the microphones' own hiss


@dataclass(frozen=True)
class Source:
    """One ingredient of a scene: an event if it has a rate, or else a texture."""

    sound: Callable[..., np.ndarray]
    level: float  # decibels at the listener
    rate: float = 0  # events a second
    sweep: float = 0  # degrees that an event travels while it sounds


@dataclass(frozen=True)
class Scene:
    """What is usual for a class."""

    reverberation: float  # seconds for an echo to fall by 60 dB
    echo: float  # decibels of reverberant sound, relative to the direct sound
    sources: tuple[Source, ...]


def _car(level: float, rate: float) -> Source:
    return Source(sources.car, level, rate, sweep=140)


def _walker(level: float, rate: float) -> Source:
    return Source(sources.footsteps, level, rate, sweep=40)


SCENES = {
    "beach": Scene(0.2, -20, (
        Source(sources.surf, 58), Source(sources.wind, 53), Source(sources.traffic, 46),
        Source(sources.gull, 56, 0.2, sweep=25), Source(sources.voice, 54, 0.25),
        _walker(48, 0.05),
    )),
    "cafe": Scene(0.7, -2, (
        Source(sources.fan, 50), Source(sources.traffic, 47), Source(sources.voice, 58, 1.3),
        Source(sources.crockery, 55, 0.5), Source(sources.typing, 44, 0.05), _walker(51, 0.1),
    )),
    "office": Scene(0.5, -5, (
        Source(sources.fan, 47), Source(sources.traffic, 42), Source(sources.typing, 47, 0.35),
        Source(sources.voice, 53, 0.35), Source(sources.crockery, 48, 0.06), _walker(48, 0.1),
    )),
    "park": Scene(0.5, -15, (
        Source(sources.wind, 50), Source(sources.traffic, 50), Source(sources.bird, 52, 0.45),
        Source(sources.voice, 52, 0.25), _walker(49, 0.12), _car(51, 0.08),
    )),
    "street": Scene(0.9, -9, (
        Source(sources.traffic, 57), Source(sources.wind, 48), _car(62, 0.3),
        Source(sources.voice, 56, 0.3), Source(sources.bird, 50, 0.15), _walker(54, 0.15),
    )),
    "tram": Scene(0.3, -4, (
        Source(sources.motor, 60), Source(sources.fan, 54), Source(sources.rail_joint, 61, 0.3),
        Source(sources.voice, 58, 0.4), _car(54, 0.08),
    )),
}  # fmt: skip


def write_synthetic(folder: Path | str) -> None:
    """Write the scenes into `folder`: a 16-bit stereo WAV file for each clip, and `clips.csv`.

    Each fold tests one location of every class.
    """
    folder = Path(folder)

    def write_recording(visit: tuple[str, int, int]) -> list[tuple[str, str, str, str, int]]:
        label, site, number = visit
        location = f"{label}-{site + 1}"
        recording = f"{location}{ascii_lowercase[number]}"
        audio = render_scene(*visit, seconds=CLIPS * CLIP_SECONDS)
        samples = np.round(audio.T * 32767).astype(np.int16)
        paths = [f"{label}/{recording}-{index + 1}.wav" for index in range(CLIPS)]
        (folder / label).mkdir(parents=True, exist_ok=True)
        for path, clip in zip(paths, np.split(samples, CLIPS), strict=True):
            soundfile.write(folder / path, clip, SAMPLE_RATE)
        return [(path, label, recording, location, site + 1) for path in paths]

    visits = product(SCENES, range(LOCATIONS), range(RECORDINGS))
    rows = chain(*map_jobs(write_recording, visits, description="Making the synthetic scenes"))
    with (folder / "clips.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("path", "label", "recording", "location", "fold"), *rows])


def render_scene(label: str, location: int, recording: int, *, seconds: float) -> np.ndarray:
    """Return one visit to one location of a class in `SCENES`, as `(2, samples)` within ±1.

    The work is in float64, so that the 16-bit files hardly depend on the processor.
    """
    scene, samples = SCENES[label], round(seconds * SAMPLE_RATE)
    site = np.random.default_rng([0, location, *label.encode()])
    visit = np.random.default_rng([1, location, recording, *label.encode()])
    textures, events = np.zeros((2, 2, samples))
    for source in scene.sources:
        level = source.level + site.normal(0, 4) + visit.normal(0, 2)
        pitch, bustle = site.lognormal(0, 0.15), site.lognormal(0, 0.4)
        if source.rate:
            _add_events(events, visit, source, level, pitch, source.rate * bustle)
        else:
            textures += _at_level(source.sound(visit, samples, pitch), level)
    audio = _in_surroundings(textures, events, scene, site)
    audio += _at_level(visit.standard_normal(audio.shape), NOISE_FLOOR)
    return np.tanh(audio)  # a recorder's limiter, which ordinary levels pass untouched


def _at_level(signal: np.ndarray, level: float) -> np.ndarray:
    return signal * (10 ** ((level - FULL_SCALE) / 20) / signal.std())


def _add_events(
    audio: np.ndarray, rng: Generator, source: Source, level: float, pitch: float, rate: float
) -> None:
    """Add events at random times, distances and directions. Some straddle the ends."""
    samples = audio.shape[1]
    for _ in range(rng.poisson(rate * samples / SAMPLE_RATE)):
        sound = _at_level(source.sound(rng, pitch), level + rng.normal(0, 4))
        azimuth: float | np.ndarray = rng.uniform(-180, 180)
        if source.sweep:
            azimuth = azimuth + rng.choice([-1, 1]) * np.linspace(0, source.sweep, len(sound))
        start = int(rng.integers(samples)) - len(sound) // 2
        first, last = max(start, 0), min(start + len(sound), samples)
        audio[:, first:last] += place(sound, azimuth)[:, first - start : last - start]


def _in_surroundings(
    textures: np.ndarray, events: np.ndarray, scene: Scene, site: Generator
) -> np.ndarray:
    """Give the events a location's echo, and everything the colour of its ground and walls."""
    duration = scene.reverberation * site.lognormal(0, 0.25)
    t = sources.seconds(duration)
    response = sources.diffuse(site, len(t), 100, 4000) * 10 ** (-3 * t / duration) * (t > 0.005)
    response *= 10 ** ((scene.echo + site.normal(0, 2)) / 20) / np.sqrt((response**2).sum() / 2)
    response[:, 0] = 1  # the direct sound

    samples = textures.shape[1]
    size = fft.next_fast_len(samples + len(t), real=True)
    octaves = 1000 * 2.0 ** np.arange(-4, 5)
    colour = 10 ** (site.normal(0, 2.5, len(octaves)) / 20)
    spectrum = fft.rfft(textures, size) + fft.rfft(events, size) * fft.rfft(response, size)
    spectrum *= np.interp(fft.rfftfreq(size, 1 / SAMPLE_RATE), octaves, colour)
    return fft.irfft(spectrum, size)[:, :samples]
