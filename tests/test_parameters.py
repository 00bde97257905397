import pytest

from soundscene import InputError
from soundscene.running.batch import plan
from soundscene.running.chapters import chapter_defaults, chapter_names
from soundscene.running.parameters import checked


@pytest.mark.parametrize(
    ("name", "typed", "default", "expected"),
    [
        ("seed", "0", 0, 0),
        ("max_clips", " 1e2 ", None, 100),
        ("max_clips", "None", None, None),
        ("fmax", "8000", None, 8000.0),
        ("skip_bad", "TRUE", False, True),
        ("skip_bad", "no", False, False),
        ("dataset", "2016_01", "synthetic", "2016_01"),
        ("channels", 2, None, "2"),
        ("location_column", "None", None, "none"),
        ("split_by", "Recording", None, "recording"),
        ("Q", "[8, 1]", [4, 1], [8, 1]),
        ("costs", "0.1,1", [1, 0.5], [0.1, 1.0]),
    ],
)
def test_values_are_read_as_people_type_them(name, typed, default, expected):
    assert repr(checked(name, typed, default)) == repr(expected)


@pytest.mark.parametrize(
    ("name", "typed", "default"),
    [
        ("seed", "-1", 0),
        ("n_jobs", "0", -1),
        ("n_components", "2.5", 50),
        ("n_components", True, 50),
        ("segment_seconds", "1,5", None),
        ("C", "nan", 1.0),
        ("skip_bad", "perhaps", False),
        ("dataset", 201601, "synthetic"),
        ("split_by", "recordng", None),
    ],
)
def test_bad_values_are_named(name, typed, default):
    with pytest.raises(InputError, match=name):
        checked(name, typed, default)


@pytest.mark.parametrize("chapter", chapter_names())
def test_defaults_pass_their_own_rules(chapter):
    for name, default in chapter_defaults(chapter).items():
        assert repr(checked(name, default, default)) == repr(default)


def test_a_parameter_goes_to_the_chapters_that_have_it():
    request = plan(["retrieval", "classification"], [], {"C": "2", "seed": "3"})
    assert request.chapters == {"retrieval": {"seed": 3}, "classification": {"C": 2.0, "seed": 3}}


def test_a_dataset_selects_the_chapters_that_take_one():
    assert set(plan([], [], {}).chapters) == set(chapter_names())
    assert "wavelets" not in plan([], ["synthetic"], {}).chapters
