import numpy as np
import soundfile

from soundscene import MIXES, Scattering, load_dataset, mix
from soundscene.features.placed import extract_placed
from soundscene.spatial import place


def test_each_clip_is_heard_as_place_would_render_it(tmp_path):
    signals = np.random.default_rng(0).uniform(-0.3, 0.3, (4, 40_000)).astype(np.float32)
    for number, signal in enumerate(signals):
        (folder := tmp_path / "ab"[number // 2]).mkdir(exist_ok=True)
        soundfile.write(folder / f"{number}.wav", signal, 44100, subtype="FLOAT")
    feature, azimuths = Scattering(order=1), np.array([60, -15, 60, -90])
    arrays = extract_placed(load_dataset(tmp_path).clips, feature, azimuths, mixes=MIXES)
    for array, signal, azimuth in zip(arrays, signals, azimuths, strict=True):
        expected = [feature(mix(place(signal, azimuth), alpha)) for alpha in MIXES]
        np.testing.assert_allclose(array, expected, rtol=0.01)
