"""What the scattering paper claims, and how a run bears on each claim."""

from functools import partial

from soundscene.reporting.results import load_published
from soundscene.scorecard import demonstrations
from soundscene.scorecard.evidence import NO_DATA, Claim, Demonstration, Run
from soundscene.scorecard.verdicts import (
    Judgement,
    expecting,
    reproduces,
    stated,
    suggestion,
    widest,
)

DATA = ("tut2016",)
SEPARABLE = 95  # percent of training frames
TABLE_1 = load_published("lostanlen2016_table1").set_index(["method", "label"])["mean"]
SYSTEMS = {"mfcc_gmm": "baseline", "scattering_svm": "scattering"}


def _beats_chance(run: Run) -> Judgement:
    rows = run.table("scores", method="scattering_svm")
    p = run.table("chance", method="scattering_svm").p.iloc[0]
    return (
        f"accuracy {stated(rows)}, above chance at p = {p:.4f}",
        "supported" if p < 0.05 else "undecided",
    )


def _averages(run: Run) -> Judgement:
    rows = run.table("scores").set_index("method").loc[list(SYSTEMS)]
    measured = ", ".join(f"{name} {stated(rows.loc[[key]])}" for key, name in SYSTEMS.items())
    return measured, reproduces(rows, [TABLE_1[key, "average"] for key in SYSTEMS])


def _classes(run: Run) -> Judgement:
    rows = run.table("by_class").set_index(["method", "label"]).drop("Average", level="label")
    near = (rows["mean"] - TABLE_1[rows.index]).abs() <= rows["std"]
    verdict = "reproduced" if near.all() else "partly" if near.any() else "not reproduced"
    return f"{near.sum()} of {len(near)} entries lie within our spread over folds", verdict


def _beats_baseline(run: Run) -> Judgement:
    rows = run.table("differences")
    return f"gain: {stated(rows)}", expecting("better", rows)


def _change(condition: str, wording: str, expected: str, run: Run) -> Judgement:
    rows = run.table("differences", condition=condition)
    return f"{wording}: {stated(rows)}", expecting(expected, rows)


def _cost_hardly_matters(run: Run) -> Judgement:
    rows = run.table("differences")
    rows = rows[rows.condition.str.startswith("C_")]
    return widest(rows), expecting("equivalent", rows)


def _separable(run: Run) -> Judgement:
    training = run.table("by_cost", C=1).training.iloc[0]
    measured = f"{training:.1f} % of training frames are right at C = 1"
    return measured, "supported" if training >= SEPARABLE else "contradicted"


def _quiet_is_hard(run: Run) -> Judgement:
    row = run.table("level").fillna(0).iloc[0]
    verdicts = {"quiet is harder": "supported", "loud is harder": "contradicted"}
    measured = f"level and accuracy have a rank correlation of {row.correlation:+z.2f}"
    return measured, verdicts.get(row.verdict, "undecided")


CLAIMS: list[Claim | Demonstration] = [
    Claim("Figure 1: the system", "It classifies scenes", "classification", _beats_chance, DATA),
    Demonstration(
        "Figure 2: the wavelets", "Nearly analytic", "wavelets", demonstrations.wavelets, NO_DATA
    ),
    Claim(
        "Table 1: the averages",
        ", ".join(
            f"{name} {TABLE_1[key, 'average']}" for key, name in SYSTEMS.items()
        ).capitalize(),
        "classification",
        _averages,
        DATA,
        figure=True,
    ),
    Claim(
        "Table 1: the classes", "15 classes, two systems", "classification", _classes, DATA, True
    ),
    Demonstration(
        "A 30 s clip gives 160 frames", "Section 5", "errata", demonstrations.frame_count, NO_DATA
    ),
    *(
        Demonstration(title, published, chapter, check)
        for title, published, chapter, check in [
            ("Scattering ignores small shifts", "Section 2", "scattering", demonstrations.shift),
            ("It is stable to warping", "Section 2", "scattering", demonstrations.warp),
            ("Fast rates are negligible", "Section 2", "scattering", demonstrations.fast_rates),
            (
                "The centre mix weakens the sides",
                "Section 4",
                "binaural",
                demonstrations.centre_mix,
            ),
        ]
    ),
    Claim(
        "Scattering beats the baseline",
        f"By {TABLE_1['scattering_svm', 'average'] - TABLE_1['mfcc_gmm', 'average']:.1f} points",
        "classification",
        _beats_baseline,
        DATA,
    ),
    *(
        Claim(
            title,
            "Implied, but not measured",
            "ablations",
            partial(_change, name, wording, "worse"),
            DATA,
        )
        for title, name, wording in [
            ("The second order helps", "first_order", "without it"),
            ("The logarithm helps", "no_logarithm", "without it"),
            ("Standardisation raises accuracy", "no_standardisation", "without it"),
            ("Binaural augmentation helps", "one_mix", "without it"),
        ]
    ),
    Claim(
        "The mixes make the classifier indifferent to direction",
        "Not measured; we simulate directions that training never had",
        "ablations",
        partial(_change, "simulated_unlike_five_mixes", "five mixes minus one", "better"),
        DATA,
        simulated=True,
    ),
    Claim("The cost C hardly matters", "No figures", "ablations", _cost_hardly_matters, DATA),
    Claim("The data are nearly separable", "An inference", "ablations", _separable, DATA),
    Claim("Quiet scenes are the hard ones", "A conjecture", "classification", _quiet_is_hard, DATA),
    Claim(
        "Joint scattering should do better",
        "A suggestion",
        "beyond",
        partial(suggestion, "joint_scattering", "accuracy"),
        DATA,
    ),
]
