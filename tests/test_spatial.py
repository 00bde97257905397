import numpy as np
import pytest

from soundscene import InputError
from soundscene.spatial import (
    HEAD_RADIUS,
    SPEED_OF_SOUND,
    level_difference,
    place,
    time_difference,
)

NOISE = np.random.default_rng(0).standard_normal(8000)


def right_over_left(azimuth, hertz):
    tone = np.exp(2j * np.pi * hertz * np.arange(8820) / 44100)
    left, right = place(tone.real, azimuth)[:, 2205:-2205] @ tone[2205:-2205].conj()
    return right / left


def test_time_difference_is_woodworths():
    angle = np.radians(azimuth := np.linspace(-90, 90, 37))
    expected = HEAD_RADIUS / SPEED_OF_SOUND * (angle + np.sin(angle))
    np.testing.assert_allclose(time_difference(azimuth), expected, atol=1e-12)


@pytest.mark.parametrize("azimuth", [-120, -30, 0, 45, 90])
@pytest.mark.parametrize("hertz", [100, 1000, 4000])
def test_a_tone_has_the_level_difference_of_the_formula(azimuth, hertz):
    # The sampled shelf warps 4 kHz by 3 %, which is a quarter of a decibel on its slope.
    measured = 20 * np.log10(abs(right_over_left(azimuth, hertz)))
    assert measured == pytest.approx(level_difference(azimuth, hertz), abs=0.3)


def test_a_click_reaches_the_nearer_ear_first():
    click = np.eye(1, 400, 100)[0]
    left, right = abs(place(click, 50)).argmax(axis=1)
    assert left - right == pytest.approx(44100 * time_difference(50), abs=1)


@pytest.mark.parametrize("azimuth", np.random.default_rng(1).uniform(-360, 360, 5))
def test_mirror_images_swap_the_ears_and_front_sounds_like_back(azimuth):
    ears = place(NOISE, azimuth)
    np.testing.assert_allclose(place(NOISE, -azimuth)[::-1], ears, atol=1e-9)
    np.testing.assert_allclose(place(NOISE, 180 - azimuth), ears, atol=1e-9)


def test_a_moving_source_sounds_like_a_still_one_wherever_it_rests():
    ears = place(NOISE, np.repeat([-60, 60], 4000))
    np.testing.assert_allclose(ears[:, :4000], place(NOISE, -60)[:, :4000], atol=1e-9)
    np.testing.assert_allclose(ears[:, 5000:], place(NOISE, 60)[:, 5000:], atol=1e-9)


@pytest.mark.parametrize(
    ("signal", "azimuth"), [(np.zeros((2, 9)), 0), (NOISE, [0, 10]), (NOISE, np.nan)]
)
def test_bad_input_is_named(signal, azimuth):
    with pytest.raises(InputError, match="azimuth"):
        place(signal, azimuth)
