"""The sounds that synthetic scenes are made of, each from a small acoustic model.

A texture lasts a whole recording and comes from all around: `texture(rng, samples, pitch)` gives
`(2, samples)`. An event is brief and has a direction: `event(rng, pitch)` gives a mono signal.
`pitch` scales every frequency, so one location's birds or fans differ from another's. Levels are
arbitrary; the scene sets them.
"""

import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.signal import butter, iirpeak, lfilter

from soundscene.audio import SAMPLE_RATE
from soundscene.spatial import HEAD_RADIUS, SPEED_OF_SOUND

# Rough formants, in hertz, of the vowels in "heed", "head", "hard", "hoard" and "who'd".
VOWELS = np.array(
    [[290, 2250, 2950], [550, 1850, 2550], [720, 1150, 2500], [480, 800, 2500], [320, 950, 2300]]
)


def seconds(duration: float) -> np.ndarray:
    """The time of each sample in `duration` seconds."""
    return np.arange(round(duration * SAMPLE_RATE)) / SAMPLE_RATE


def wander(rng: Generator, samples: int, rate: float) -> np.ndarray:
    """A random curve of about unit size that changes course `rate` times a second."""
    position = rng.random() + np.arange(samples) * (rate / SAMPLE_RATE)
    knots = rng.standard_normal(int(position[-1]) + 2)
    return np.interp(position, np.arange(len(knots)), knots)


def diffuse(rng: Generator, samples: int, low: float, high: float, slope: float = 1) -> np.ndarray:
    """Noise from all directions, flat from `low` to `high` hertz, then falling as f^-slope.

    The ears agree at long wavelengths only: their coherence is that of a diffuse field.
    """
    size = fft.next_fast_len(samples, real=True)
    hertz = fft.rfftfreq(size, 1 / SAMPLE_RATE)
    gain = hertz**2 / (hertz**2 + low**2) * (1 + (hertz / high) ** 2) ** (-slope / 2)
    coherence = np.sinc(4 * HEAD_RADIUS * hertz / SPEED_OF_SOUND)
    common, opposed = rng.standard_normal((2, 2 * len(hertz))).view(complex)
    common *= gain * np.sqrt(1 + coherence)
    opposed *= gain * np.sqrt(1 - coherence)
    noise = fft.irfft([common + opposed, common - opposed], size)[:, :samples]
    return noise / noise.std()


def wind(rng: Generator, samples: int, pitch: float) -> np.ndarray:
    """Gusts, and the flutter of whatever they shake."""
    gusts = 0.5 * wander(rng, samples, 0.6) + 0.15 * wander(rng, samples, 14)
    return diffuse(rng, samples, 150 * pitch, 900 * pitch, 0.9) * np.exp(gusts)


def surf(rng: Generator, samples: int, pitch: float) -> np.ndarray:
    """Waves that break quickly and drain slowly, growing duller as they do."""
    cycle = (rng.random() + np.arange(samples) * (rng.uniform(0.2, 0.35) / SAMPLE_RATE)) % 1
    swell = np.sin(np.pi * cycle**0.6) ** 2
    wash = diffuse(rng, samples, 120 * pitch, 2500 * pitch, 1.3)
    return 2 * _band(wash, 60, 700 * pitch) * (0.4 + swell) + wash * swell**2


def traffic(rng: Generator, samples: int, pitch: float) -> np.ndarray:
    """The rumble of roads out of sight."""
    rumble = diffuse(rng, samples, 50 * pitch, 450 * pitch, 1.5)
    return rumble * np.exp(0.2 * wander(rng, samples, 0.4))


def fan(rng: Generator, samples: int, pitch: float) -> np.ndarray:
    """Ventilation: steady air noise, and the hum of the blades."""
    air = diffuse(rng, samples, 60 * pitch, 350 * pitch, 1.1)
    return air + 0.25 * _harmonics(np.full(samples, 110 * pitch), [1, 0.5, 0.25])


def motor(rng: Generator, samples: int, pitch: float) -> np.ndarray:
    """A ride on an electric vehicle: rolling noise and a whine, both following its speed."""
    speed = np.exp(0.2 * wander(rng, samples, 0.2))
    rolling = diffuse(rng, samples, 40, 300 * pitch, 1.4)
    return speed * (rolling + 0.15 * _harmonics(330 * pitch * speed, [1, 0.6, 0.3]))


def voice(rng: Generator, pitch: float) -> np.ndarray:
    """A phrase of about five syllables a second: a glottal buzz through vowel formants."""
    high = rng.random() < 0.5
    fundamental, tract = (205, 1.15) if high else (115, 1.0)
    fundamental *= pitch**0.5 * rng.lognormal(0, 0.1)
    syllables = []
    for index in range(rng.integers(3, 9)):
        t = seconds(rng.uniform(0.12, 0.28))
        melody = fundamental * np.exp(0.08 * wander(rng, len(t), 7) - 0.025 * index)
        buzz = np.cumsum(melody / SAMPLE_RATE) % 1 - 0.5 + 0.02 * rng.standard_normal(len(t))
        formants = tract * rng.choice(VOWELS) * rng.lognormal(0, 0.06, 3)
        vowel = sum(_resonate(buzz, hertz, 70 + hertz / 25) for hertz in formants)
        if rng.random() < 0.35:
            hiss = seconds(rng.uniform(0.04, 0.09))
            syllables.append(
                0.025 * _band(rng.standard_normal(len(hiss)), 3500, 8000) * _arch(hiss)
            )
        syllables.append(vowel * _arch(t) ** 0.5 * rng.lognormal(0, 0.3))
    return np.concatenate(syllables)


def bird(rng: Generator, pitch: float) -> np.ndarray:
    """A song that repeats one gliding, warbling note."""
    t = seconds(rng.uniform(0.05, 0.16))
    glide = rng.uniform(-0.5, 0.5) * (t / t[-1] - 0.5)
    warble = rng.uniform(0, 0.08) * np.sin(2 * np.pi * rng.uniform(25, 70) * t)
    note = _harmonics(3600 * pitch * np.exp(rng.normal(0, 0.15) + glide + warble), [1, 0.08])
    note = np.pad(note * _arch(t), (0, round(rng.uniform(0.02, 0.1) * SAMPLE_RATE)))
    return np.concatenate([note * rng.lognormal(0, 0.2) for _ in range(rng.integers(3, 9))])


def gull(rng: Generator, pitch: float) -> np.ndarray:
    """A few harsh cries that rise and then sag."""
    cries = []
    for _ in range(rng.integers(1, 4)):
        t = seconds(rng.uniform(0.25, 0.5))
        contour = 0.8 + 0.3 * np.sin(np.pi * (t / t[-1]) ** 0.4) + 0.01 * wander(rng, len(t), 150)
        cries.append(_harmonics(950 * pitch * contour, [0.4, 1, 0.7, 0.3, 0.1]) * _arch(t))
    return np.concatenate(cries)


def car(rng: Generator, pitch: float) -> np.ndarray:
    """Tyres and an engine going by, louder when near and shifted by the Doppler effect."""
    t = seconds(rng.uniform(3, 4))
    speed, gap = rng.uniform(8, 16), rng.uniform(4, 9)  # metres a second, metres
    along = speed * (t - t[-1] / 2)
    distance = np.hypot(along, gap)
    doppler = 1 / (1 + speed * along / distance / SPEED_OF_SOUND)
    engine = _harmonics(rng.uniform(45, 90) * pitch * doppler, [1, 0.7, 0.4, 0.3])
    tyres = _band(rng.standard_normal(len(t)), 450 * pitch, 1400 * pitch)
    return (tyres + 0.12 * engine) / distance * _arch(t) ** 0.5


def footsteps(rng: Generator, pitch: float) -> np.ndarray:
    """A few paces, at about two a second."""
    onsets = np.arange(rng.integers(3, 7)) * rng.uniform(0.45, 0.6)
    return _knocks(rng, onsets, 120 * pitch, 900 * pitch, decay=0.025)


def typing(rng: Generator, pitch: float) -> np.ndarray:
    """A run of uneven keystrokes."""
    onsets = np.cumsum(rng.gamma(4, 0.035, rng.integers(5, 16)))
    return _knocks(rng, onsets, 1200 * pitch, 4500 * pitch, decay=0.006)


def rail_joint(rng: Generator, pitch: float) -> np.ndarray:
    """Two pairs of axles crossing a gap in the rails."""
    onsets = np.array([0, 1.8, 7, 8.8]) / rng.uniform(8, 13)  # metres, over metres a second
    return _knocks(rng, onsets, 70 * pitch, 450 * pitch, decay=0.04)


def crockery(rng: Generator, pitch: float) -> np.ndarray:
    """A cup or plate set down: inharmonic modes that ring, and a bounce."""
    t = seconds(0.4)
    modes = rng.uniform(1400, 2600) * pitch * np.array([[1], [1.7], [2.6], [3.9]])
    ring = rng.random(4) @ (np.sin(2 * np.pi * modes * t) * np.exp(-t * modes / 90))
    bounce = round(rng.uniform(0.04, 0.15) * SAMPLE_RATE)
    return np.pad(ring, (0, bounce)) + 0.5 * np.pad(ring, (bounce, 0))


def _arch(t: np.ndarray) -> np.ndarray:
    """An envelope that rises from zero and returns to it."""
    return np.sin(np.pi * t / t[-1]) ** 2


def _band(signal: np.ndarray, low: float, high: float) -> np.ndarray:
    return lfilter(*butter(1, [low, high], "bandpass", fs=SAMPLE_RATE), signal)


def _resonate(signal: np.ndarray, hertz: float, bandwidth: float) -> np.ndarray:
    return lfilter(*iirpeak(hertz, hertz / bandwidth, fs=SAMPLE_RATE), signal)


def _harmonics(hertz: np.ndarray, amplitudes: list[float]) -> np.ndarray:
    """A tone whose fundamental follows `hertz`, sample by sample."""
    turn = np.exp(2j * np.pi * np.cumsum(hertz) / SAMPLE_RATE)
    return np.polyval([*reversed(amplitudes), 0], turn).imag


def _knocks(
    rng: Generator, onsets: np.ndarray, low: float, high: float, decay: float
) -> np.ndarray:
    """Bursts of noise between `low` and `high` hertz, that die away in `decay` seconds."""
    starts = np.round((onsets - onsets[0]) * SAMPLE_RATE).astype(int)
    strikes = np.zeros(starts[-1] + round(8 * decay * SAMPLE_RATE))
    strikes[starts] = rng.lognormal(0, 0.3, len(starts))
    envelope = lfilter([1], [1, -np.exp(-1 / (decay * SAMPLE_RATE))], strikes)
    return _band(envelope * rng.standard_normal(len(strikes)), low, high)
