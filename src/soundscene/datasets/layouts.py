"""How the published datasets lie on disk."""

import pandas as pd

from soundscene.datasets.cliplists import read_clip_list
from soundscene.datasets.folders import find_audio
from soundscene.datasets.sources import Source


def read_layout(source: Source) -> tuple[pd.DataFrame, list[str]]:
    if source.name == "synthetic":
        import shutil

        from filelock import FileLock

        from soundscene.datasets.synthetic import VERSION, write_synthetic

        folder = source.path / f"v{VERSION}"
        source.path.mkdir(parents=True, exist_ok=True)
        with FileLock(source.path / ".lock"):
            if not folder.exists():
                partial = source.path / ".partial"
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                write_synthetic(partial)
                partial.rename(folder)
        return read_clip_list(folder / "clips.csv"), []
    clips = find_audio(source.path)
    return clips.join(clips.file.str.extract(source.info["pattern"])).astype({"fold": int}), []
