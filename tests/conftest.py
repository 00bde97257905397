from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED.is_dir():
        pytest.skip("the real recordings are not beside this checkout, in ../shared/data")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keep tests away from the user's own datasets and feature cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOUNDSCENE_DATA", str(tmp_path_factory.mktemp("data")))
        patch.setenv("SOUNDSCENE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
