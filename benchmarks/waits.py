"""Everything else that a user waits for."""

from collections.abc import Callable
from functools import partial

import numpy as np
import soundfile
import soxr

from benchmarks.measuring import Rows, Setting, best_time, run_chapter, run_python, warm_up
from soundscene import SAMPLE_RATE, BaselineMFCC, Scattering, load_audio, mfcc
from soundscene.evaluation.significance import paired_difference
from soundscene.models.gmm import fit_gmm

FIRST_CALLS = {
    "import soundscene": "import soundscene",
    "first Scattering": "import soundscene as s; s.Scattering()([0.1] * 44100)",
    "first LinearSVM": "import soundscene as s; s.LinearSVM().fit([[0.0], [1.0]], [0, 1])",
    "first bag of frames": (
        "import numpy, soundscene as s; s.bag_of_frames_distances([numpy.eye(20)] * 2)"
    ),
}


def steps(setting: Setting) -> Rows:
    """Single calls on real audio, on one core, after compilation. Processor time, best of several.
    The file is the same audio, saved as 48 kHz 24-bit stereo WAV. The test is on random scores, in
    groups of ten.
    """
    rng = np.random.default_rng(0)
    for seconds in (setting.size(30, least=3), setting.size(300, least=30)):
        signal, file = setting.signal(seconds), setting.folder / "field.wav"
        resampled = soxr.resample(signal, SAMPLE_RATE, 48_000) / 2
        soundfile.write(file, np.column_stack([resampled, resampled[::-1]]), 48_000, "PCM_24")
        burst = np.where(np.arange(len(signal)) < SAMPLE_RATE // 10, signal, np.float32(0))
        calls: dict[str, Callable[[], object]] = {
            "decode and resample 48 kHz 24-bit stereo": partial(load_audio, file),
            "MFCCs": partial(mfcc, signal),
            "baseline MFCCs with derivatives": partial(BaselineMFCC(), signal),
            "fit a 50-component mixture": partial(fit_gmm, mfcc(signal), 50),
            "gammatone scattering": partial(Scattering(), signal),
            "the same, of digital silence after 0.1 s": partial(Scattering(), burst),
            "Morlet scattering": partial(Scattering(wavelet="morlet"), signal),
        }
        for step, call in calls.items():
            yield _timed(step, f"{seconds} s of audio", call)
    for clips in (2000, 20_000):
        (a, b), groups = rng.random((2, clips)), np.arange(clips) // 10
        test = partial(paired_difference, a, b, groups, classes=groups % 10, margin=0.05)
        yield _timed("paired test", f"{clips:,} clips", test)


def startup(setting: Setting) -> Rows:
    """Wall time of a new Python process on two cores. A first call is timed after installation,
    when numba has to compile it, and again once the compiled code is stored. The chapters run under
    papermill, with an empty feature cache and then with the one that this left.
    """
    for number, (step, code) in enumerate(FIRST_CALLS.items()):
        compiled = {"NUMBA_CACHE_DIR": setting.folder / f"compiled-{number}"}
        for state in ("after installation", "thereafter"):
            usage = run_python(["-c", code], cores=2, environment=compiled)
            yield {"step": step, "size": state, "seconds": usage.seconds}
    source = setting.source if setting.scale >= 1 else "synthetic"
    name = setting.data.name if setting.scale >= 1 else source
    for chapter in ("retrieval", "classification"):
        warm_up(setting.folder, chapter)
        for state in ("empty cache", "warm cache"):
            usage = run_chapter(chapter, source, setting.folder / chapter, cores=2)
            yield {"step": f"{chapter} on {name}", "size": state, "seconds": usage.seconds}


def _timed(step: str, size: str, call: Callable[[], object]) -> dict[str, object]:
    call()
    return {"step": step, "size": size, "seconds": best_time(call)[0]}
