"""Runs flymem beside its peers, and prints queries a second at equal accuracy, and build times."""

import argparse
import math
import sys
from itertools import pairwise
from typing import NamedTuple

from common import print_table
from contenders import Contender, Flymem, Hnswlib
from datasets import RECIPES, prepare
from truth import Truth

K = 10
TIMING_SECONDS = (
    2  # a setting is run until this has passed, at most five times, and the best counts
)


class Point(NamedTuple):
    accuracy: float
    rate: float  # queries a second


def sweep(contender: Contender, truth: Truth, enough: float) -> list[Point]:
    """Measures each setting of a contender until one is accurate enough."""
    points = []
    for setting in contender.settings:
        times: list[float] = []
        while len(times) < 5 and sum(times) < TIMING_SECONDS:
            found, seconds = contender.search(setting, K)
            times.append(seconds)
        point = Point(truth.accuracy(found), len(found) / min(times))
        print(
            f"  {contender.name} at {setting}: {point.accuracy:.4f}, {point.rate:,.0f}/s",
            file=sys.stderr,
        )
        points.append(point)
        if point.accuracy >= enough:
            break
    return points


def rate_at(points: list[Point], accuracy: float) -> float:
    """Returns the best rate at an accuracy, or NaN if no setting reaches it.

    Between two settings, the logarithm of the rate is taken as linear in that of the misses.
    """
    rates = [point.rate for point in points if point.accuracy >= accuracy]
    for low, high in pairwise(points):
        if low.accuracy < accuracy < high.accuracy < 1:
            misses = [math.log(1 - value) for value in (low.accuracy, accuracy, high.accuracy)]
            share = (misses[1] - misses[0]) / (misses[2] - misses[0])
            rates.append(low.rate * (high.rate / low.rate) ** share)
    return max(rates, default=math.nan)


def compare(name: str, options: argparse.Namespace) -> list[str]:
    """Returns the cells of one data set's row in the table."""
    data = prepare(name)
    truth = Truth(data, K)
    print(name, file=sys.stderr)
    peers = [Hnswlib(data, 16, cached=options.reuse), Hnswlib(data, 32, cached=True)]
    flymem = Flymem(data, options.disk)
    ours = sweep(flymem, truth, max(options.accuracy))
    flymem.close()
    theirs = [sweep(peer, truth, max(options.accuracy)) for peer in peers]

    cells = [name, "{:,} × {}".format(*truth.rows.shape)]
    for accuracy in options.accuracy:
        rates = [rate_at(points, accuracy) for points in theirs]
        best = max((rate for rate in rates if not math.isnan(rate)), default=math.nan)
        rate = rate_at(ours, accuracy)
        cells += [f"{rate:,.0f}", f"{best:,.0f}", f"{rate / best:.1f}×"]
    built, peer_built = flymem.build_seconds or math.nan, peers[0].build_seconds
    if peer_built is None:
        return [*cells, f"{built:.2f} s", "not timed", ""]
    return [*cells, f"{built:.2f} s", f"{peer_built:.1f} s", f"{peer_built / built:.1f}×"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run search", description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=list(RECIPES), default=list(RECIPES))
    parser.add_argument("--accuracy", nargs="+", type=float, default=[0.95])
    parser.add_argument(
        "--disk", action="store_true", help="keep flymem's store on disk, not in RAM"
    )
    parser.add_argument(
        "--reuse", action="store_true", help="load the peers' indexes; time no build"
    )
    options = parser.parse_args()

    header = ["Set", "Rows"]
    for accuracy in options.accuracy:
        header += [f"flymem at {accuracy}", "hnswlib", "Ratio"]
    header += ["flymem build", "hnswlib build", "Ratio"]
    rows = [compare(name, options) for name in options.sets]
    print_table(header, rows)


if __name__ == "__main__":
    main()
