import numpy as np
import pandas as pd
import pytest
from recordings import noise, write, write_all

from soundscene import InputError, load_dataset
from soundscene.datasets.folds import join_groups, make_folds


@pytest.mark.parametrize("seed", range(30))
def test_folds_hold_every_class_and_keep_groups_whole(seed):
    rng = np.random.default_rng(seed)
    per_class = rng.integers(2, 9, size=rng.integers(2, 7))
    shared = seed % 2  # do classes share their sites?
    cells = [(c, g if shared else 100 * c + g) for c, n in enumerate(per_class) for g in range(n)]
    labels, groups = np.repeat(cells, rng.integers(1, 30, len(cells)), axis=0).T
    folds = make_folds(labels, groups, seed=seed)
    assert folds.max() == min(4, per_class.min())
    assert pd.crosstab(folds, labels).all(axis=None)
    assert (pd.Series(folds).groupby(groups).nunique() == 1).all()
    order = rng.permutation(len(labels))
    assert (make_folds(labels[order], groups[order], seed=seed) == folds[order]).all()


def test_folds_are_stratified_and_seeded():
    labels = np.repeat([0, 1, 2], [40, 20, 8])
    folds = make_folds(labels, np.arange(68))
    assert (pd.crosstab(folds, labels) == [10, 5, 2]).all(axis=None)
    assert (folds != make_folds(labels, np.arange(68), seed=1)).any()


def test_groups_are_joined_through_chains():
    names, links = pd.Series(list("dccbbae")), pd.Series([1, 1, 2, 2, 3, 3, None])
    assert "".join(join_groups(names, links)) == "aaaaaae"


def listed(folder, header, row):
    write_all(folder, [f"{n}.wav" for n in range(8)])
    rows = "".join(f"{n}.wav,{'ab'[n // 4]},{row(n)}\n" for n in range(8))
    (folder / "clips.csv").write_text(f"path,label,{header}\n{rows}")
    return load_dataset(folder)


def sides_are_apart(data, column, by):
    values = data.clips[column]
    return all(not set(values[train]) & set(values[test]) for train, test in data.splits(by))


def test_given_folds_are_kept_and_an_empty_one_only_trains(tmp_path):
    data = listed(tmp_path, "fold", lambda n: ["", "", 1, 3][n % 4])
    assert [(list(train), list(test)) for train, test in data.splits()] == [
        ([0, 1, 3, 4, 5, 7], [2, 6]),
        ([0, 1, 2, 4, 5, 6], [3, 7]),
    ]


@pytest.mark.parametrize("unit", ["recording", "location"])
def test_leaky_folds_stop_classification_and_offer_new_ones(tmp_path, unit):
    data = listed(tmp_path, f"{unit},fold", lambda n: f"u{n // 2},{n % 2}")
    with pytest.raises(InputError, match=f"same {unit} on both sides: 'u0'.*`split_by`"):
        data.splits()
    assert sides_are_apart(data, unit, by=unit)
    assert data.folds("recording").equals(data.clips.fold) == (unit == "location")


def test_a_copy_across_folds_is_a_leak(tmp_path):
    listed(tmp_path, "fold", lambda n: n % 2)
    write(tmp_path / "1.wav", noise(tmp_path / "0.wav"))
    with pytest.raises(InputError, match=r"'0\.wav', '1\.wav'; identical audio"):
        load_dataset(tmp_path).splits()


@pytest.mark.parametrize(
    ("sites", "message"),
    [("ppppqqrr", "only one location for 'a'"), ("pp qssrr", r"no location.*'2\.wav'")],
)
def test_doubtful_locations_stop_classification_and_offer_choices(tmp_path, sites, message):
    data = listed(tmp_path, "site", lambda n: sites[n])
    assert data.groups.notna().all()
    with pytest.raises(InputError, match=f"{message}.*`split_by` to 'recording'"):
        data.splits()
    assert len(data.splits("recording")) == 4


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("recording", lambda n: max(n, 3), "'a' come from one recording"),
        ("fold", lambda n: max(n, 3), "every clip of 'a' is in one fold"),
        ("fold", lambda n: "train", "No clip .* is in a test fold"),
    ],
)
def test_folds_that_cannot_work_are_explained(tmp_path, header, row, message):
    data = listed(tmp_path, header, row)
    with pytest.raises(InputError, match=message):
        data.splits()
