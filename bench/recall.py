"""Runs Recall beside an exact masked scan in NumPy, fill-and-search in FAISS, and KNNImputer."""

import argparse
import math
import time
from collections.abc import Callable
from typing import TypeVar

import faiss
import numpy as np
from numpy.typing import NDArray
from sklearn.impute import KNNImputer
from threadpoolctl import threadpool_limits

from common import print_table
from datasets import RECIPES, Dataset, Matrix, prepare
from ours import Flymem
from truth import Rows, distances

CUES = 1000
BLENDS = 200  # KNNImputer is slow
NOISE = 0.3  # times the mean standard deviation of a column
TILE = 2048  # rows that the scan multiplies at a time, so that their scores stay in the cache
Mask = NDArray[np.bool_]
T = TypeVar("T")


def block(random: np.random.Generator, dim: int, share: float) -> Mask:
    """Returns for each cue a run of known columns, which starts anywhere and wraps round."""
    return (np.arange(dim) + random.integers(dim, size=(CUES, 1))) % dim < round(share * dim)


def scattered(random: np.random.Generator, dim: int, share: float) -> Mask:
    """Returns for each cue a random choice of known columns."""
    return random.random((CUES, dim)).argsort(axis=1) < round(share * dim)


PATTERNS: dict[str, tuple[Callable[[np.random.Generator, int, float], Mask], float]] = {
    "half, a block": (block, 0.5),
    "half, scattered": (scattered, 0.5),
    "a quarter, a block": (block, 0.25),
    "a quarter, scattered": (scattered, 0.25),
}


class Scan:
    """The exact masked scan as matrix products. The rows' squares are worked out beforehand."""

    def __init__(self, rows: Matrix, metric: str) -> None:
        self.dim, self.metric = rows.shape[1], metric
        self.both = np.hstack([rows, rows * rows])

    def nearest(self, cues: Matrix) -> Rows:
        known, values = (~np.isnan(cues)).astype(np.float32), np.nan_to_num(cues)
        weights, each = np.hstack([2 * values, -known]), np.arange(len(cues))
        found, best = np.zeros(len(cues), np.int64), np.full(len(cues), -np.inf)
        step = TILE * CUES // len(cues)
        for start in range(0, len(self.both), step):
            tile = self.both[start : start + step]
            if self.metric == "cosine":
                scores, lengths = values @ tile[:, : self.dim].T, known @ tile[:, self.dim :].T
                scores /= np.sqrt(lengths, out=lengths)
            else:
                scores = weights @ tile.T
            places = scores.argmax(axis=1)
            better = scores[each, places] > best
            found[better], best[better] = start + places[better], scores[each, places][better]
        return found

    def distances(self, cues: Matrix, found: Rows) -> NDArray[np.float64]:
        """Returns, in float64, the masked distance from each cue to its row."""
        rows = np.where(np.isnan(cues), 0, self.both[found, : self.dim])
        return distances(self.metric, np.nan_to_num(cues), rows[:, None])[:, 0]

    def agrees(self, cues: Matrix, found: Rows, truth: Rows) -> Mask:
        """Says for each cue whether the row found is as near as the true one. No row is a miss."""
        as_near = self.distances(cues, found) <= self.distances(cues, truth) * (1 + 1e-9)
        return (found >= 0) & as_near


class FillAndSearch:
    """What an ordinary index can do: fill the gaps with the columns' means, and search.

    The index is FAISS's flat one, so no approximate index would agree more often.
    """

    def __init__(self, rows: Matrix, metric: str) -> None:
        self.means, self.index = rows.mean(axis=0), faiss.IndexFlatL2(rows.shape[1])
        if metric == "cosine":  # among rows of one length, the nearest has the largest cosine
            rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        self.index.add(rows)

    def nearest(self, cues: Matrix) -> Rows:
        found: Rows = self.index.search(np.where(np.isnan(cues), self.means, cues), 1)[1][:, 0]
        return found


def timed(answer: Callable[[Matrix], T], cues: Matrix) -> tuple[T, float]:
    """Returns the answers to some cues, and the seconds that each took."""
    start = time.perf_counter()
    return answer(cues), (time.perf_counter() - start) / len(cues)


def micros(seconds: float) -> str:
    return f"{seconds * 1e6:,.0f}"


def restoring(data: Dataset, rows: Matrix, flymem: Flymem) -> list[list[str]]:
    """Returns a line for each pattern, of noisy stored rows as cues."""
    random, deviation = np.random.default_rng(1), rows[:100_000].std(axis=0).mean()
    scan, filler = Scan(rows, data.metric), FillAndSearch(rows, data.metric)
    lines, alone = [], math.inf
    for name, (mask, share) in PATTERNS.items():
        sources = random.choice(len(rows), CUES, replace=False)
        noisy = rows[sources] + NOISE * deviation * random.standard_normal((CUES, rows.shape[1]))
        cues = np.where(mask(random, rows.shape[1], share), noisy, np.nan).astype(np.float32)
        truth, batched = timed(scan.nearest, cues)
        alone = min(alone, *(timed(scan.nearest, cues[i : i + 1])[1] for i in range(3)))
        filled, filling = timed(filler.nearest, cues[: CUES // 4])
        ours = flymem.recall(cues)
        # A match is wrong unless it is the very vector that the cue was made from.
        wrong = (rows[ours.rows] != rows[sources]).any(axis=1)[ours.statuses == "match"]
        lines.append([
            data.name,
            name,
            f"{scan.agrees(cues, ours.rows, truth).mean():.1%}",
            ours.share("match"),
            f"{wrong.mean():.1%}",
            micros(ours.seconds),
            f"{batched / ours.seconds:.0f}×",
            f"{alone / ours.seconds:,.0f}×",
            f"{scan.agrees(cues[: len(filled)], filled, truth[: len(filled)]).mean():.1%}",
            micros(filling),
        ])  # fmt: skip
    return lines


def refusing(data: Dataset, rows: Matrix, flymem: Flymem) -> list[str]:
    """Returns the statuses of cues that come from no stored row."""
    random, dim = np.random.default_rng(2), rows.shape[1]
    noise = random.uniform(rows.min(axis=0), rows.max(axis=0), (CUES, dim)).astype(np.float32)
    whole = flymem.recall(noise)
    half = flymem.recall(np.where(scattered(random, dim, 0.5), noise, np.nan))
    new = flymem.recall(data.load("queries")[:CUES])
    shares = [new.share(status) for status in ("match", "ambiguous", "unknown")]
    return [data.name, whole.share("unknown"), half.share("unknown"), *shares]


def blending(data: Dataset, rows: Matrix, flymem: Flymem) -> list[str]:
    """Compares blends with KNNImputer, on never-stored rows that lack 30% of their entries."""
    whole = data.load("queries")[:BLENDS]
    known = scattered(np.random.default_rng(3), rows.shape[1], 0.7)[:BLENDS]
    cues = np.where(known, whole, np.nan)
    theirs, seconds = timed(KNNImputer(n_neighbors=5).fit(rows).transform, cues)
    ours = flymem.recall(cues, blend=True)
    answered = ours.statuses != "unknown"
    # A cue that is refused counts as filled with the columns' means.
    filled = np.where(answered[:, None], ours.vectors, rows.mean(axis=0))
    ours_off, theirs_off = (np.sqrt(((v - whole)[~known] ** 2).mean()) for v in (filled, theirs))
    errors = [f"{ours_off:.2f}", f"{theirs_off:.2f}", f"{ours_off / theirs_off:.3f}"]
    speeds = [micros(ours.seconds), micros(seconds), f"{seconds / ours.seconds:.0f}×"]
    return [data.name, f"{answered.mean():.1%}", *errors, *speeds]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run recall", description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=list(RECIPES), default=list(RECIPES))
    restored, refused, blended = [], [], []
    for name in parser.parse_args().sets:
        data = prepare(name)
        rows = data.load("rows")
        with Flymem(data) as flymem, threadpool_limits(1):
            first = flymem.recall(rows[:1], passes=1).seconds
            restored += restoring(data, rows, flymem)
            refused.append([*refusing(data, rows, flymem), f"{first * 1e3:.0f}"])
            if name == "fashion":  # KNNImputer would take minutes on the larger sets
                blended.append(blending(data, rows, flymem))

    ours = ["Set", "Known", "Agrees", "Match", "Wrong matches", "µs a cue"]
    peers = ["Against NumPy, 1,000 cues at once", "One at a time", "FAISS agrees", "FAISS µs"]
    print_table(ours + peers, restored)
    noise = ["Set", "Noise: unknown", "Half of it: unknown"]
    never = ["Never stored: match", "Ambiguous", "Unknown", "First recall, ms"]
    print_table(noise + never, refused)
    errors = ["Set", "Blended", "RMSE", "KNNImputer's", "Ratio"]
    print_table([*errors, "µs a cue", "KNNImputer's", "Ratio"], blended)


if __name__ == "__main__":
    main()
