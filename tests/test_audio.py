import struct

import numpy as np
import pytest
import soundfile
from recordings import noise, write

from soundscene import MIXES, InputError, load_audio, load_dataset, mix
from soundscene.audio import BLOCK, clip_key, load_clip, stream_clip

LOSSLESS = [
    *(("a.wav", kind) for kind in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
    *(("é b.WAV", "PCM_16"), ("100%d.flac", "PCM_24"), ("a.aiff", "PCM_24"), ("a.rf64", "PCM_24")),
]


def tones(rate, seconds=1.0, frequencies=(440, 1000)):
    time = np.arange(round(seconds * rate)) / rate
    return 0.4 * np.sin(2 * np.pi * np.outer(frequencies, time))


@pytest.mark.parametrize(("name", "subtype"), LOSSLESS)
def test_lossless_formats_give_back_every_sample(tmp_path, name, subtype):
    audio = noise(0, channels=2)
    loaded = load_audio(write(tmp_path / name, audio, subtype=subtype))
    assert loaded.dtype == np.float32
    np.testing.assert_array_equal(loaded, audio)


@pytest.mark.parametrize("suffix", ["ogg", "mp3", "m4a"])
def test_lossy_formats_keep_time_and_channels(tmp_path, suffix):
    loaded = load_audio(write(tmp_path / f"a.{suffix}", tones(44100)))
    assert abs(loaded.shape[1] - 44100) <= 1024
    np.testing.assert_allclose(loaded[:, 4000:40000], tones(44100)[:, 4000:40000], atol=0.05)


@pytest.mark.parametrize("rate", [8000, 22050, 48000, 96000])
def test_any_rate_gives_the_same_tones(tmp_path, rate):
    loaded = load_audio(write(tmp_path / "a.wav", tones(rate, 3), rate, "FLOAT"))
    assert loaded.shape == (2, 3 * 44100)
    np.testing.assert_allclose(loaded[:, 2000:-2000], tones(44100, 3)[:, 2000:-2000], atol=1e-4)


def test_a_field_recorders_chunks_are_passed_over(tmp_path):
    audio = noise(0, channels=2)
    plain = write(tmp_path / "plain.wav", audio, subtype="PCM_24").read_bytes()

    def chunk(name, body):
        return name + struct.pack("<I", len(body)) + body + b"\0" * (len(body) % 2)

    before = chunk(b"bext", b"for\xeat".ljust(603, b"\0")) + chunk(b"JUNK", bytes(460))
    before += chunk(b"LIST", b"INFO" + chunk(b"ICMT", b"21\xb0C\0"))
    after = chunk(b"iXML", b"<BWFXML/>") + chunk(b"guan", b"GUANO|Version: 1.0")
    (tmp_path / "a.wav").write_bytes(chunk(b"RIFF", b"WAVE" + before + plain[12:] + after))
    np.testing.assert_array_equal(load_audio(tmp_path / "a.wav"), audio)


@pytest.mark.parametrize("suffix", ["wav", "flac", "aiff", "ogg", "mp3", "m4a"])
def test_a_cut_is_exactly_that_part_of_the_whole(tmp_path, suffix):
    bursts = noise(0, 7) * (1 + 5 * (np.arange(7 * 44100) // 3000 % 5 == 0))
    path = write(tmp_path / f"a.{suffix}", bursts)
    whole = load_audio(path)
    for start in np.random.default_rng(0).uniform(0, 6, 8):
        expected = whole[:, round(start * 44100) : round((start + 0.7) * 44100)]
        cut = load_audio(path, start=start, end=start + 0.7)
        # AAC draws some of its noise afresh; a shift by one sample would give an error over 1.
        tolerance = 0.5 if suffix == "m4a" else 1e-6
        assert np.linalg.norm(cut - expected) <= tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize("count", [3, 4, 6, 16])
def test_more_than_two_channels_need_a_choice(tmp_path, count):
    audio = noise(0, channels=count)
    path = write(tmp_path / "array.wav", audio)
    for choice in (None, "1,17"):
        with pytest.raises(InputError, match=rf"array.wav has {count} channels.*`channels`"):
            load_audio(path, channels=choice)
    np.testing.assert_array_equal(load_audio(path, channels="3, 1"), audio[[2, 0]])
    np.testing.assert_array_equal(load_audio(path, channels=2), audio[[1]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"channels": "0"}, "counted from 1"),
        ({"channels": [1, 2, 3]}, "one or two"),
        ({"start": 0.2, "end": 0.1}, "start < end"),
        ({"start": 9}, "no audio after 9 s"),
    ],
)
def test_bad_options_are_named(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        load_audio(write(tmp_path / "a.wav"), **options)


def test_unusable_files_are_named(tmp_path):
    write(tmp_path / "nan.wav", np.full(100, np.nan), subtype="FLOAT")
    write(tmp_path / "real.wav")
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile real.wav\n")
    (tmp_path / "zero.wav").touch()
    for name, cause in [("nan", "NaN"), ("list", "decoded"), ("zero", "empty"), ("no", "missing")]:
        with pytest.raises(InputError, match=f"{name}.wav .*{cause}"):
            load_audio(tmp_path / f"{name}.wav")


def test_mixes_run_from_the_right_ear_to_the_left():
    left, right = audio = noise(0, channels=2)
    mixed = [mix(audio, alpha) for alpha in MIXES]
    np.testing.assert_array_equal(mixed[::2], [right, (left + right) / 2, left])
    assert mixed[1].dtype == np.float32
    np.testing.assert_array_equal(mix(audio[:1], -1), left)
    with pytest.raises(InputError, match="channels first"):
        mix(audio.T)


def test_clips_stream_in_blocks_and_are_keyed_by_their_audio(tmp_path):
    audio = noise(0, 8, channels=2)
    write(tmp_path / "a/x.wav", audio)
    write(tmp_path / "a/y.flac", audio)
    write(tmp_path / "b/z.wav", audio[::-1])
    x, y, z = load_dataset(tmp_path).clips.to_dict("records")
    assert max(block.shape[1] for block in stream_clip(x)) <= BLOCK
    np.testing.assert_array_equal(load_clip(x), audio)
    assert clip_key(x) == clip_key(y)
    others = [x, z, x | {"end": 7.0}, x | {"shared_rate": 8000}]
    others.append(load_dataset(tmp_path, channels=1).clips.iloc[0])
    assert len(set(map(clip_key, others))) == 5


def test_real_binaural_clips_keep_both_ears(shared_data):
    from scipy.signal import resample_poly

    paths = sorted((shared_data / "tau2019_binaural").glob("*.wav"))
    assert len(paths) == 9
    for path in paths:
        loaded = load_audio(path)
        expected = resample_poly(soundfile.read(path)[0].T, 147, 160, axis=1)[:, :441000]
        assert abs(loaded.shape[1] - 441000) <= 1
        errors = np.linalg.norm(loaded[:, :441000] - expected, axis=1)
        assert (errors < 0.02 * np.linalg.norm(expected, axis=1)).all()
        assert (errors < 0.1 * np.linalg.norm(expected[0] - expected[1])).all()
