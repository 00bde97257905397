"""The benchmarks' record, as Markdown for the page on speed and for the README."""

import pandas as pd

from soundscene.resources import BOOK

TITLES = {
    "scattering": "Scattering",
    "svm": "Linear SVM",
    "divergences": "All pairwise divergences",
    "classification": "The classification chapter",
    "paper": "The second paper",
    "ecologist": "An ecologist's study",
    "tau2020": "A dataset the size of TAU 2020",
    "streaming": "Streaming",
    "steps": "Single steps",
    "startup": "Starting up",
}


def sections() -> dict[str, str]:
    """Each table of the page by its name, followed by the methods behind its rows."""
    pairs, rehearsals, streaming, waits = map(_read, ["pairs", "rehearsals", "streaming", "waits"])
    tables = {
        "pairs": {
            "Work": pairs.benchmark.map(TITLES) + ", " + pairs["size"] + " (" + pairs.dataset + ")",
            "Ours": pairs.seconds.map(_duration),
            "Peer": pairs.peer_seconds.map(_duration) + ", " + pairs.peer,
            "Times as fast": pairs.speedup.map(_ratio),
            "Agreement": pairs.check,
        },
        "rehearsals": {
            "Study": rehearsals.study,
            "Step": rehearsals.step,
            "Cores": rehearsals.cores,
            "Time": rehearsals.seconds.map(_duration),
            "Memory": rehearsals.peak_gb.map("{:.1f} GB".format),
        },
        "streaming": {
            "Audio": streaming.audio_seconds.map(lambda seconds: f"{seconds / 60:g} min"),
            "Time": streaming.seconds.map(_duration),
            "Memory": (1000 * streaming.peak_gb).map("{:.0f} MB".format),
            "Largest difference": streaming.difference.map("{:.1g}".format),
        },
        "waits": {"Step": waits.step, "Input": waits["size"], "Time": waits.seconds.map(_duration)},
    }
    methods = _read("methods").set_index("benchmark")
    texts = {
        f"speed_{name}": _markdown(pd.DataFrame(columns))
        + "".join(
            f"\n\n**{TITLES[key]}.** {methods.method[key]}"
            for key in _read(name).benchmark.unique()
        )
        for name, columns in tables.items()
    }
    machines = methods.groupby(["hardware", "software"]).date.max().items()
    texts["speed_machine"] = "\n\n".join(
        f"Measured on {date}, on {hardware}, with {software}."
        for (hardware, software), date in machines
    )
    return texts


def headline_speeds() -> str:
    """The speed-ups at the larger size, in a sentence."""
    rows = _read("pairs").groupby("benchmark").last().loc[["scattering", "svm", "divergences"]]
    scattering, svm, divergences = rows.speedup.map(_ratio)
    return (
        f"On one core, scattering is {scattering} times as fast as kymatio's, the SVM {svm} times "
        f"`LinearSVC`, and the divergences {divergences} times scikit-learn's."
    )


def _read(name: str) -> pd.DataFrame:
    rows = pd.read_csv(BOOK / "results" / "speed" / f"{name}.csv")
    return rows.sort_values(
        "benchmark", key=lambda keys: keys.map(list(TITLES).index), kind="stable"
    )


def _duration(seconds: float) -> str:
    if seconds >= 120:
        return f"{seconds / 60:.1f}\N{NO-BREAK SPACE}min"
    value, unit = (1000 * seconds, "ms") if seconds < 1 else (seconds, "s")
    return f"{_ratio(value)}\N{NO-BREAK SPACE}{unit}"


def _ratio(value: float) -> str:
    return f"{value:.{0 if value >= 10 else 1}f}"


def _markdown(frame: pd.DataFrame) -> str:
    rows = [frame.columns, ["---"] * frame.shape[1], *frame.astype(str).to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
