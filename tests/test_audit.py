import numpy as np
import pandas as pd
import pytest
from recordings import noise, write
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import NearestCentroid

from soundscene import load_dataset
from soundscene.datasets.audit import _nearest_mean_accuracy, audit, hour_of_day, morphology


def survey(folder, flawed):
    for n in range(24):
        second = n >= (18 if flawed else 12)
        hour = (4 + 12 * second + n % 3) if flawed else n % 12 * 2
        name = f"{'ab'[second]}/s{n // 3}/202405{n + 1:02}_{hour:02}3000"
        audio = noise(n, 0.5) * (0.1 if flawed and second else 0.5 + n % 3 / 4)
        if flawed:
            audio[:, :9000] *= {0: 0, 1: 20}.get(n, 1)
            audio = noise(0, 0.5) if n in (2, 3) else audio.clip(-1, 1)
        write(folder / f"{name}.{'flac' if flawed and second else 'wav'}", audio)
    return load_dataset(folder)


def test_a_sound_survey_is_clear(tmp_path):
    data = survey(tmp_path, flawed=False)
    assert set(audit(data).verdict) == {"clear"}
    assert list(morphology(data.clips).values()) == [24, 12, 0, 0.5, 0]


def test_each_flaw_is_found(tmp_path):
    report = audit(survey(tmp_path, flawed=True)).set_index("check")
    assert list(report.index[report.verdict != "beware"]) == ["folds"]
    assert report.finding["locations"] == "Fewer than 4 locations for 'b'."
    assert "of 100 % of recordings" in report.finding["hour of day"]


@pytest.mark.parametrize(
    ("columns", "hour"),
    [
        ({"file": "a/SM4_20240501_053000.wav"}, 5.5),
        ({"file": "2024-05-01T23-30-00.flac", "start": 3600.0}, 0.5),
        ({"Time": "5:30 PM"}, 17.5),
        ({"datetime": "2024-05-01T05:30:00+02:00"}, 5.5),
        ({"hour": "7"}, 7),
        ({"date": "2024-05-01", "time_in_field": "7"}, np.nan),
    ],
)
def test_the_hour_comes_from_a_name_or_a_column(columns, hour):
    clips = pd.DataFrame([{"file": "1-100032-A.ogg", "start": 0.0} | columns])
    np.testing.assert_allclose(hour_of_day(clips), [hour])


def test_the_giveaway_score_is_a_left_out_nearest_centroid():
    labels = np.repeat([0, 1, 2], [5, 9, 16])
    points = np.random.default_rng(0).normal(size=(30, 2)) + labels[:, None]
    predicted = cross_val_predict(NearestCentroid(), points, labels, cv=LeaveOneOut())
    expected = balanced_accuracy_score(labels, predicted)
    assert _nearest_mean_accuracy(points, labels) == pytest.approx(expected)
    assert _nearest_mean_accuracy(0 * points, labels) == pytest.approx(1 / 3)
