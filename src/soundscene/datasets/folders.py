"""Recordings in folders: `class/file.wav`, or `class/site/file.wav`."""

import os
import unicodedata
from pathlib import Path

import pandas as pd

from soundscene.errors import InputError

AUDIO_SUFFIXES = {
    *(".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".caf", ".flac", ".wv"),
    *(".ogg", ".oga", ".opus", ".mp3", ".m4a", ".mp4", ".aac"),
}
# Hidden files, and what operating systems and archivers leave behind.
PASSED_OVER = (".", "__MACOSX", "$RECYCLE.BIN", "@eaDir", "System Volume Information")


def find_audio(root: Path) -> pd.DataFrame:
    """The `path`, and the `file` relative to `root`, of each recording at any depth."""
    rows = [(path, as_typed(file)) for path, file in _walk(str(root), "", ())]
    return pd.DataFrame(rows, columns=["path", "file"], dtype=object)


def read_class_folders(root: Path) -> pd.DataFrame:
    """List a folder whose subfolders are classes, and whose next level, if any, is locations."""
    clips = find_audio(root)
    parts = [file.split("/") for file in clips.file]
    if not any(len(names) > 1 for names in parts):
        raise InputError(
            f"{root} holds no recordings in subfolders. Put each class's WAV, FLAC, OGG, MP3, AIFF "
            "or M4A files in a subfolder of its own, or list them in clips.csv (path, label)."
        )
    if {"train", "test"} <= {names[0].lower().removesuffix("ing") for names in parts}:
        raise InputError(
            f"The subfolders of {root} are a training and a test set, not classes. Give one of "
            "them, or list the files in clips.csv, with `train` or `test` in a `fold` column."
        )
    return clips.assign(
        label=[names[0] for names in parts],
        location=[names[1] if len(names) > 2 else None for names in parts],
        problem=["" if len(names) > 1 else "has no class. Move it into one." for names in parts],
    )


def as_typed(name: str) -> str:
    """A name with its accents composed, as they are typed; macOS stores them apart."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def _walk(folder: str, prefix: str, above: tuple[str, ...]) -> list[tuple[str, str]]:
    real = os.path.realpath(folder)
    if real in above:  # a link back to a parent
        return []
    try:
        entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(PASSED_OVER)]
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}. Check it.") from None
    found = []
    for entry in entries:
        if entry.is_dir():
            found += _walk(entry.path, f"{prefix}{entry.name}/", (*above, real))
        elif Path(entry.name).suffix.lower() in AUDIO_SUFFIXES:
            found.append((entry.path, prefix + entry.name))
    return found
