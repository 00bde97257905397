"""What the bag-of-frames paper claims, and how a run bears on each claim."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from soundscene.evaluation.retrieval import chance_scores
from soundscene.reporting.results import load_published
from soundscene.scorecard.evidence import NO_DATA, NOT_RUN, Claim, Demonstration, NotMeasured, Run
from soundscene.scorecard.verdicts import (
    Judgement,
    expecting,
    reproduces,
    stated,
    suggestion,
    widest,
)

TITLES = {
    "aucodefr07": "AucoDefr07",
    "guastavino": "Guastavino",
    "tardieu": "Tardieu",
    "qmul": "QMUL",
}
DATA = ("qmul", "aucodefr07", "guastavino", "tardieu")
GRID = ["marginal", "not_normalised", "not_normalised_marginal", "no_c0", "no_c0_marginal"]
P5 = {"metric": "precision_at_5"}
BAG = {"method": "bag_of_frames"}

TABLE_1 = load_published("lagrange2015_table1").set_index("dataset")
TABLE_2 = load_published("lagrange2015_table2").set_index(["dataset", "method", "metric"])["mean"]
OTHER = (
    load_published("other_figures").query("dataset == 'aucodefr07'").set_index("condition")["mean"]
)
REALISTIC = TABLE_2[["tardieu", "qmul"]]
BENCHMARK = REALISTIC[:, "bag_of_frames", "precision_at_5"].mean()
MAP_GAP = (REALISTIC[:, :, "precision_at_5"] - REALISTIC[:, :, "map"]).abs().max()


def _strictest(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[rows.condition != "self_counting"]
    return rows[rows.condition == rows.condition.iloc[-1]]


def _table_1(name: str, run: Run) -> Judgement:
    found, printed = run.table("morphology").iloc[0], TABLE_1.loc[name]
    agrees = found.recordings == printed.recordings
    agrees &= abs(found.seconds_mean - printed.seconds_mean) <= 1
    measured = f"{found.recordings:.0f} recordings of {found.seconds_mean:.0f} s on average"
    return measured, "reproduced" if agrees else "not reproduced"


def _table_2(name: str, run: Run) -> Judgement:
    rows = run.table("scores", condition="self_counting")
    rows = rows[(rows.method != "chance") & (rows.metric != "bounded_map")]
    published = [TABLE_2[name, row.method, row.metric] for row in rows.itertuples()]
    found = rows.set_index(["method", "metric"])["mean"]
    return f"with the query counted: {_cells(found)}", reproduces(rows, published)


def _cells(scores: pd.Series) -> str:
    return ", ".join(
        f"{name} {scores[method, 'precision_at_5']:.0f} / {scores[method, 'map']:.0f}"
        for method, name in [("average", "average"), ("bag_of_frames", "bag of frames")]
    )


def _chance_column() -> Judgement:
    left_out, counted = (
        100 * chance_scores(np.arange(100) % 10, count_self=way).mean() for way in (False, True)
    )
    measured = (
        f"{left_out.precision_at_5:.0f} / {left_out.average_precision:.0f}; or "
        f"{counted.precision_at_5:.0f} / {counted.average_precision:.0f} with the query counted"
    )
    near = abs(left_out.precision_at_5 - TABLE_2["qmul", "chance", "precision_at_5"]) < 3
    return measured, "reproduced" if near else "not reproduced"


def _choices(run: Run) -> Judgement:
    rows = run.table("differences", **BAG, against="bag_of_frames")
    rows = rows[rows.condition.isin(GRID) & (rows.metric != "bounded_map")]
    return widest(rows), expecting("equivalent", rows)


def _beat_chance(run: Run) -> Judgement:
    rows = _strictest(run.table("differences", **P5, against="chance"))
    weaker = rows.nsmallest(1, "difference")
    return f"the weaker method gains {stated(weaker)}", expecting("better", rows)


def _map_is_close(run: Run) -> Judgement:
    scores = run.table("scores", **BAG, condition="self_counting").set_index("metric")["mean"]
    gap = scores["precision_at_5"] - scores["map"]
    measured = f"p@5 minus MAP is {gap:+.0f}, with the query counted"
    return measured, "supported" if abs(gap) <= MAP_GAP else "contradicted"


def _cutting_inflates(run: Run) -> Judgement:
    rows = run.table("differences", **BAG, **P5, condition="other_recordings")
    return f"barring the own recording: {stated(rows)}", expecting("worse", rows)


def _whole_recordings(run: Run) -> Judgement:
    rows = run.table("scores", **BAG, **P5, condition="whole_recordings")
    return f"{stated(rows)}, query not counted", reproduces(rows, [OTHER["whole_recordings"]])


def _few_places_inflate(run: Run) -> Judgement:
    rows = run.table("variety", **BAG)
    if len(rows) < 2:
        raise NotMeasured("variety")
    one, most = rows.iloc[0], rows.iloc[-1]
    measured = (
        f"{one['mean']:.0f} from one {one.source} a class, {most['mean']:.0f} from {len(rows)}"
    )
    drop, noise = one["mean"] - most["mean"], one["std"] + most["std"]
    return (
        measured,
        "supported" if drop > noise else "contradicted" if drop < -noise else "undecided",
    )


def _not_sufficient(run: Run) -> Judgement:
    rows = _strictest(run.table("scores", **BAG, **P5))
    half_way = (BENCHMARK + OTHER["original_study"]) / 2
    below, above = rows.high.iloc[0] < half_way, rows.low.iloc[0] > half_way
    return f"p@5 {stated(rows)}", "supported" if below else "contradicted" if above else "undecided"


def _no_difference(run: Run) -> Judgement:
    rows = _strictest(run.table("differences", **P5, against="average"))
    return f"bag of frames minus average: {stated(rows)}", expecting("equivalent", rows)


def _one_gaussian(run: Run) -> Judgement:
    rows = run.table("differences", **P5, condition="components_1", against="bag_of_frames")
    no_loss = rows.replace({"verdict": {"better": "equivalent"}})
    return f"one minus fifty: {stated(rows)}", expecting("equivalent", no_loss)


def _spread_says_nothing(run: Run) -> Judgement:
    rows = run.table("differences", **P5, condition="std_only", against="chance")
    return f"deviations alone, minus chance: {stated(rows)}", expecting("equivalent", rows)


def _average_is_faster(run: Run) -> Judgement:
    seconds = run.table("costs").set_index("method").seconds_per_pair
    ratio = float(f"{seconds['bag_of_frames'] / seconds['average']:.1g}")
    return f"about {ratio:,.0f} times as fast a pair", "supported" if ratio > 1 else "contradicted"


CONCLUSIONS: list[tuple[str, str, str, Callable[[Run], Judgement]]] = [
    ("Three design choices hardly matter", "No figures", "variants", _choices),
    ("Both methods beat chance", "Table 2", "retrieval", _beat_chance),
    (
        "MAP stays close to p@5",
        f"Within {MAP_GAP} points on Tardieu and QMUL",
        "retrieval",
        _map_is_close,
    ),
    ("Cutting recordings inflates the score", "Section 3", "leakage", _cutting_inflates),
    (
        "Few places a class inflate the score",
        "A conjecture",
        "leakage",
        _few_places_inflate,
    ),
    (
        "The bag of frames does not solve the task",
        f"Realistic p@5 is nearer {BENCHMARK:.0f} than {OTHER['original_study']:.0f}",
        "retrieval",
        _not_sufficient,
    ),
    (
        "The bag of frames is no better than the average",
        "No statistical difference on four datasets",
        "retrieval",
        _no_difference,
    ),
    ("Several Gaussians add nothing to one", "No figures", "variants", _one_gaussian),
    ("The standard deviation says nothing", "No figures", "variants", _spread_says_nothing),
    ("The average is faster to match", "No figures", "retrieval", _average_is_faster),
    (
        "Modelling events apart from texture should help",
        "A suggestion; we try a simple form of it",
        "beyond",
        partial(suggestion, "background_and_salient", "precision_at_5"),
    ),
]

CLAIMS: list[Claim | Demonstration] = [
    *(
        Claim(
            f"Table 1: {title}",
            f"{TABLE_1.recordings[name]} recordings of {TABLE_1.seconds_mean[name]} s on average",
            "datasets",
            partial(_table_1, name),
            (name,),
            figure=True,
        )
        for name, title in TITLES.items()
    ),
    Demonstration(
        "Table 1: the listeners",
        "Quoted from three earlier studies",
        "retrieval",
        lambda: ("We made no listening test.", ""),
        NOT_RUN,
    ),
    *(
        Claim(
            f"Table 2: {title}",
            f"p@5 / MAP: {_cells(TABLE_2[name])}",
            "retrieval",
            partial(_table_2, name),
            (name,),
            figure=True,
        )
        for name, title in TITLES.items()
    ),
    Demonstration(
        "Table 2: the chance column",
        "p@5 / MAP on QMUL: {precision_at_5} / {map}".format(**TABLE_2["qmul"]["chance"]),
        "errata",
        _chance_column,
        NO_DATA,
    ),
    Claim(
        "Whole recordings score far less on AucoDefr07",
        f"p@5 falls to {OTHER['whole_recordings']:.0f}",
        "leakage",
        _whole_recordings,
        ("aucodefr07",),
        figure=True,
    ),
    *(Claim(*claim, DATA) for claim in CONCLUSIONS),
]
