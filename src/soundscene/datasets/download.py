"""Bring a dataset into the data folder, where it appears whole or not at all."""

import shutil
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from tqdm import tqdm
lazy import pooch
lazy from requests import RequestException

from soundscene.datasets.sources import Source, find_home, size_of
from soundscene.errors import InputError
lazy from soundscene.datasets.synthetic import VERSION, write_synthetic

RETRIES = 3
UNPACKED = 1.5  # the most that unpacked audio takes, as a multiple of its archives


def generate(folder: Path) -> Path:
    """Return the folder of the synthetic scenes, writing them if this is their first use."""
    home = folder / f"v{VERSION}"
    if not home.exists():
        with _staging(folder) as stage:
            if not home.exists():
                write_synthetic(stage)
                stage.rename(home)
    return home


def download(source: Source) -> Path:
    """Fetch, verify and unpack a manifest dataset, and return the folder where it starts.

    Finished archives outlast an interruption, and any placed in its folder by hand are used.
    """
    folder, entry = source.path, source.info
    kept, target = folder / ".archives", folder / entry["folder"]
    with _staging(folder) as stage:
        if home := find_home(folder, entry):  # another run has just finished
            return home
        if any(target.glob("*")):
            raise InputError(f"{target} holds only part of {source.name}. Move it away and rerun.")
        paths = [
            (folder if (folder / file["name"]).is_file() else kept) / file["name"]
            for file in entry["files"]
        ]
        _announce(source, sum(path.stat().st_size for path in paths if path.exists()))
        for path, file in zip(paths, entry["files"], strict=True):
            _fetch(entry["url"] + file["name"], path, file, by_hand=path.parent == folder)
        archives = [path for path in paths if path.suffix == ".zip"]
        for path in tqdm(archives, "unpacking", delay=2, leave=False):
            _unpack(path, stage, by_hand=path.parent == folder)
        if (home := find_home(stage, entry)) is None:
            raise InputError(
                f"The archives of {source.name} are not laid out as the manifest expects. Unpack "
                f"them yourself from {kept}, and give the folder of recordings or a clip list."
            )
        for path in set(paths) - set(archives):
            shutil.copy(path, home)
        home.replace(target)
        shutil.rmtree(kept, ignore_errors=True)
    return target


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """Yield an empty folder to fill, while no other run may."""
    stage = folder / ".partial"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            shutil.rmtree(stage, ignore_errors=True)
            stage.mkdir()
            try:
                yield stage
            finally:
                shutil.rmtree(stage, ignore_errors=True)
    except OSError as error:
        raise InputError(
            f"{folder} cannot be written ({error.strerror}). Free some space, or set "
            "SOUNDSCENE_DATA to another folder."
        ) from error


def _announce(source: Source, held: int) -> None:
    entry, size = source.info, size_of(source.info)
    checked = (
        ""
        if all("md5" in file for file in entry["files"])
        else (" No checksum is published for it, so its files will be counted instead.")
    )
    print(
        f"Downloading {entry['title']} ({format_size(size)}) into {source.path}.\n"
        f"Licence: {entry['licence']}. See {entry['page']}.{checked}",
        file=sys.stderr,
        flush=True,
    )
    needed, free = (1 + UNPACKED) * size - held, shutil.disk_usage(source.path).free
    if needed > free:
        raise InputError(
            f"{source.name} needs {format_size(needed)} while it unpacks, and {source.path} has "
            f"{format_size(free)} free. Make room, or set SOUNDSCENE_DATA to a larger disk."
        )


def format_size(n_bytes: float) -> str:
    """A size as `42 MB` or `8.0 GB`."""
    return f"{n_bytes / 1e9:.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.0f} MB"


def _fetch(url: str, path: Path, file: dict[str, Any], *, by_hand: bool) -> None:
    checksum = f"md5:{file['md5']}" if "md5" in file else None
    if by_hand:
        if checksum and pooch.file_hash(str(path), "md5") != file["md5"]:
            raise InputError(f"{path} does not match its published checksum. Delete it and rerun.")
        return

    def transfer(url: str, partial: str, store: Any) -> None:
        pooch.HTTPDownloader(progressbar=True, chunk_size=2**20, timeout=60)(url, partial, store)
        if (size := Path(partial).stat().st_size) != file.get("bytes", size):
            raise ValueError("wrong size")

    store = pooch.Pooch(path.parent, "", {path.name: checksum}, {path.name: url}, RETRIES)
    try:
        store.fetch(path.name, downloader=transfer)
    except (RequestException, ValueError) as error:
        if isinstance(error, RequestException):
            answer = error.response
            cause = "the connection failed" if answer is None else f"HTTP {answer.status_code}"
        else:
            cause = "it does not match its published size or checksum"
        raise InputError(
            f"{url} could not be downloaded: {cause}. Finished archives are kept, so run again "
            f"later; or download it yourself into {path.parents[1]}."
        ) from error


def _unpack(path: Path, stage: Path, *, by_hand: bool) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(stage)  # which strips whatever would lead outside `stage`
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        if not by_hand:
            path.unlink()
        remedy = "Delete it and rerun" if by_hand else "Run again to download it afresh"
        raise InputError(f"{path} is not a whole ZIP archive. {remedy}.") from error
