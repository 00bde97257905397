"""Place a sound around a listener whose head is a rigid sphere.

The model is that of Brown and Duda (1998): each ear hears the sound after a delay that follows the
path around the sphere, and through a shelving filter that stands for the head's shadow. There are
no outer ears, so front and back sound alike.

Azimuths are in degrees: 0 is ahead, +90 is to the right and −90 to the left.
"""

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.ndimage import map_coordinates, spline_filter1d
lazy from scipy.signal import lfilter

from soundscene.audio import SAMPLE_RATE
from soundscene.errors import InputError

HEAD_RADIUS = 0.0875  # metres
SPEED_OF_SOUND = 343.0  # metres a second

_CROSSING = HEAD_RADIUS / SPEED_OF_SOUND  # seconds that sound takes to travel one radius
_EARS = (-90.0, 90.0)
_DEEPEST_GAIN, _DEEPEST_ANGLE = 0.1, np.radians(150)  # of the shadow, at high frequencies


def place(signal: np.ndarray, azimuth_degrees: ArrayLike) -> np.ndarray:
    """Return what the left and right ears hear of a distant mono source, as `(2, samples)`.

    Give one azimuth, or one for each sample to make the source move.

    >>> noise = np.random.default_rng(0).standard_normal(4410)
    >>> left, right = place(noise, 60)
    >>> bool(right.std() > left.std())
    True
    """
    signal, azimuth = np.asarray(signal), np.asarray(azimuth_degrees, dtype=float)
    if signal.ndim != 1 or azimuth.shape not in ((), signal.shape):
        raise InputError(
            f"Cannot place a signal of shape {signal.shape} at azimuths of shape {azimuth.shape}. "
            "Give a mono signal, and either one azimuth or one for each sample."
        )
    if not np.isfinite(azimuth).all():
        raise InputError("An azimuth is NaN or infinite. Give angles in degrees.")

    # Delays are fractions of a sample, so the signal is read through a quintic spline.
    spline = spline_filter1d(signal, 5, output=np.float64)
    warped = SAMPLE_RATE * _CROSSING  # the shelf's high-pass half, by the bilinear transform
    numerator, denominator = [warped, -warped], [1 + warped, 1 - warped]
    ears = np.empty((2, len(signal)), np.result_type(signal, np.float32))
    for ear, angle in zip(ears, _incidence(azimuth), strict=True):
        when = np.arange(len(signal)) - SAMPLE_RATE * _delay(angle)
        delayed = map_coordinates(spline, when[None], order=5, prefilter=False)
        ear[:] = delayed + (_treble_gain(angle) - 1) * lfilter(numerator, denominator, delayed)
    return ears


def time_difference(azimuth_degrees: ArrayLike) -> np.ndarray:
    """Seconds by which the right ear leads the left."""
    left, right = _incidence(azimuth_degrees)
    return _delay(left) - _delay(right)


def level_difference(azimuth_degrees: ArrayLike, frequency_hz: ArrayLike) -> np.ndarray:
    """Decibels by which the right ear is louder than the left. The arguments broadcast."""
    ratio = np.pi * np.asarray(frequency_hz) * _CROSSING
    left, right = (1 + (ratio * _treble_gain(angle)) ** 2 for angle in _incidence(azimuth_degrees))
    return 10 * np.log10(right / left)


def _incidence(azimuth_degrees: ArrayLike) -> list[np.ndarray]:
    """The angle between the source and each ear, from 0 to π."""
    azimuth = np.asarray(azimuth_degrees, dtype=float)
    return [np.radians(np.abs((azimuth - ear + 180) % 360 - 180)) for ear in _EARS]


def _delay(angle: np.ndarray) -> np.ndarray:
    """Seconds after reaching the head: a straight path if the ear is in view, else an arc too."""
    return _CROSSING * np.where(angle < np.pi / 2, 1 - np.cos(angle), 1 + angle - np.pi / 2)


def _treble_gain(angle: np.ndarray) -> np.ndarray:
    """The gain at high frequencies: 2 facing the source, least a little short of opposite."""
    swing = 1 - _DEEPEST_GAIN / 2
    return 2 - swing + swing * np.cos(np.pi * angle / _DEEPEST_ANGLE)
