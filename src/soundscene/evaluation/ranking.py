"""The inner loop of retrieval: one pass down a query's ranking scores it under every omission."""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True, error_model="numpy")
def score_ranking(
    distances: np.ndarray,
    order: np.ndarray,
    eligible: np.ndarray,
    relevant: np.ndarray,
    blocks: np.ndarray,
    fixed_rank: bool,
    harmonic: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill `scores[b]` with p@5, AP and bounded AP when the clips of block `b` are left out.

    `order` sorts `distances`, `relevant` clips are all `eligible`, and `harmonic[n]` is
    1 + 1/2 + … + 1/n. The last block has no clips, so the last row holds the query's own scores.
    """
    counts = np.zeros((5, len(scores)), np.int64)  # within each block
    wanted, seen, found, seen_before, found_before = (
        counts[0], counts[1], counts[2], counts[3], counts[4]
    )  # fmt: skip
    n, n_wanted, n_seen, n_found = len(order), 0, 0, 0
    for clip in range(n):
        wanted[blocks[clip]] += relevant[clip]
        n_wanted += relevant[clip]
    stop = 0
    while n_found < n_wanted:
        # Take the next run of tied clips, which is nearly always one clip.
        start, run_seen, run_found = stop, 0, 0
        while stop < n and distances[order[stop]] == distances[order[start]]:
            run_seen += eligible[order[stop]]
            run_found += relevant[order[stop]]
            stop += 1
        if run_found:
            for b in range(len(scores)):
                seen_before[b], found_before[b] = n_seen - seen[b], n_found - found[b]
        for place in range(start, stop):
            seen[blocks[order[place]]] += eligible[order[place]]
            found[blocks[order[place]]] += relevant[order[place]]
        n_seen, n_found = n_seen + run_seen, n_found + run_found
        if not run_found:
            continue
        for b in range(len(scores)):
            before, hits, classmates = seen_before[b], found_before[b], n_wanted - wanted[b]
            tied, new = n_seen - seen[b] - before, n_found - found[b] - hits
            if not new:
                continue
            rank = 5 if fixed_rank else min(5, classmates)
            # Each place j of the run holds a classmate with the same odds, and its expected
            # precision is then (hits + 1 + (j - 1) share) / (before + j): a harmonic sum.
            odds, share = new / tied, (new - 1) / max(tied - 1, 1)
            weight = hits + 1 - share * (before + 1)
            scores[b, 0] += odds * min(max(rank - before, 0), tied)
            for metric, places in ((1, tied), (2, min(max(classmates - before, 0), tied))):
                reciprocals = harmonic[before + places] - harmonic[before]
                scores[b, metric] += odds * (share * places + weight * reciprocals)
    for b in range(len(scores)):
        classmates = n_wanted - wanted[b]
        rank = 5 if fixed_rank else min(5, classmates)
        for metric in range(3):
            mean = min(scores[b, metric] / (classmates if metric else rank), 1.0)
            scores[b, metric] = mean if classmates else np.nan
