"""Measures accuracy against speed, over the settings of flymem or of one index of a peer."""

import importlib
import math
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from common import resident_megabytes
from datasets import Dataset
from ours import ACCURACIES, Flymem
from peer_cache import as_peers_take, path_of
from peers import Ladder, Peer, Setting
from truth import Rows, Truth

GOALS = (0.95, 0.99)
REPEATS, REPEAT_SECONDS = 5, 0.25  # a setting is run until either is reached; the best run counts


class Task(NamedTuple):
    """Some queries, and how many neighbours each wants."""

    part: str
    queries: int
    k: int

    def truth(self, data: Dataset) -> Truth:
        return Truth(data, self.k, self.part, self.queries)


class Point(NamedTuple):
    setting: Setting
    accuracy: float
    rate: float  # queries a second


Curve = list[Point]
Search = Callable[[Setting], tuple[Rows, float]]


@dataclass
class Result:
    """What was measured of one contender on one data set."""

    curves: dict[Task, list[Curve]] = field(default_factory=dict)
    megabytes: float = math.nan
    build_seconds: float = math.nan

    def rate(self, task: Task, accuracy: float) -> float:
        """Returns the best rate at an accuracy, or 0 if no setting reaches it."""
        return max(rate_at(curve, accuracy) for curve in self.curves[task])


def rate_at(curve: Curve, accuracy: float) -> float:
    """Between two settings, the logarithm of the rate is taken as linear in that of the misses."""
    rates = [point.rate for point in curve if point.accuracy >= accuracy]
    for low, high in pairwise(curve):
        if low.accuracy < accuracy < high.accuracy < 1:
            misses = [math.log(1 - value) for value in (low.accuracy, accuracy, high.accuracy)]
            share = (misses[1] - misses[0]) / (misses[2] - misses[0])
            rates.append(low.rate * (high.rate / low.rate) ** share)
    return max(rates, default=0)


def measure(search: Search, setting: Setting, truth: Truth) -> Point:
    found, seconds = search(setting)
    accuracy, times = truth.accuracy(found), [seconds]
    while accuracy > 0.9 and len(times) < REPEATS and sum(times) < REPEAT_SECONDS:
        times.append(search(setting)[1])
    return Point(setting, accuracy, len(found) / min(times))


def climb(search: Search, ladder: Ladder, truth: Truth, slowest: float) -> Curve:
    """Measures settings until one is accurate enough, gains nothing, or is down to some rate."""
    curve: Curve = []
    steps = iter(ladder)
    for setting in steps:
        curve.append(measure(search, setting, truth))
        stalled = len(curve) > 4 and 1 - curve[-1].accuracy > 0.9 * (1 - curve[-3].accuracy)
        if curve[-1].accuracy >= GOALS[-1] or curve[-1].rate <= slowest or stalled:
            break
        if curve[-1].accuracy < 0.8:
            next(steps, None)
    return curve


def sweep_flymem(flymem: Flymem, data: Dataset, tasks: Iterable[Task]) -> Result:
    def curve(truth: Truth) -> Curve:
        def search(setting: Setting) -> tuple[Rows, float]:
            return flymem.search(truth.queries, truth.k, setting[0])

        return [measure(search, (accuracy,), truth) for accuracy in ACCURACIES]

    curves = {task: [curve(task.truth(data))] for task in tasks}
    return Result(curves, flymem.megabytes, flymem.build_seconds)


def sweep_peer(peer: Peer, data: Dataset, slowest: dict[Task, float]) -> Result:
    """Sweeps a cached index for each task. For its memory to be right, it needs a fresh process."""
    print(f"sweeping {peer.name} {peer.variant} on {data.name}", file=sys.stderr)
    importlib.import_module(peer.module)
    before = resident_megabytes()
    peer.load(path_of(peer, data))
    megabytes = resident_megabytes() - before

    def curves(truth: Truth, slowest: float) -> list[Curve]:
        queries = as_peers_take(data, truth.queries)

        def search(setting: Setting) -> tuple[Rows, float]:
            start = time.perf_counter()
            found = peer.search(queries, truth.k, *setting)
            return found, time.perf_counter() - start

        return [climb(search, ladder, truth, slowest) for ladder in peer.ladders(truth.k)]

    return Result({task: curves(task.truth(data), slowest[task]) for task in slowest}, megabytes)
