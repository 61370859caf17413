"""How many patterns the rules of Hopfield networks hold."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import as_rows
from ._go import call, checked_seed, count, options


class Estimate(NamedTuple):
    """A mean over networks, with its 95% confidence interval."""

    mean: float
    low: float
    high: float


class CapacityPoint(NamedTuple):
    """What one rule does at one load and noise.

    Attributes:
        exact: The share of cues that end on their own pattern.
        close: The share that end with an overlap above 0.9.
        overlap: Between where a cue ends and its pattern.
        spurious: The share that come to rest on neither a pattern nor its inverse.
        nearest: The share whose nearest pattern is their own, which no rule can beat but by luck.
        bits_per_weight: What the answers say about the patterns, for each number that is kept.
        bytes: The size of a network.
        theory_load: The load that theory gives the rule, or None if it sets no limit here.
    """

    rule: str
    states: str
    units: int
    patterns: int
    load: float
    noise: float
    exact: Estimate
    close: Estimate
    overlap: Estimate
    spurious: Estimate
    nearest: Estimate
    bits_per_weight: Estimate
    bytes: int
    theory_load: float | None = None


def capacity(
    units: int | None = None,
    *,
    patterns: ArrayLike | None = None,
    rules: str | Iterable[str | Mapping[str, object]] = ("hebb", "storkey", "projection"),
    loads: ArrayLike | None = None,
    noises: ArrayLike = (0, 0.1),
    networks: int = 10,
    cues: int = 50,
    seed: int = 0,
    threads: int | None = None,
) -> list[CapacityPoint]:
    """Trains networks on more and more patterns, and recalls from noisy cues.

    The points come by rule, then by noise, then by load. `pandas.DataFrame` takes them as they are.

    Args:
        units: The length of the random patterns.
        patterns: Your own, to be sampled in place of random ones.
        rules: Each a name, or a dict of `Hopfield`'s arguments: {"rule": "dense", "degree": 4}.
        loads: Patterns for each unit. The default is 0.05 up to 1, or eighths of the patterns.
        noises: The shares of a cue's units that are wrong.
        networks: How many are trained for each rule and load, 2 or more.
        cues: The most patterns that are tried in each network.
        seed: Picks the patterns and the noise.
        threads: The most cores to use. The default is all.
    """
    listed = [rules] if isinstance(rules, str) else rules
    sweep = options(
        Units=count("units", units),
        Rules=[{"rule": rule} if isinstance(rule, str) else dict(rule) for rule in listed],
        Loads=None if loads is None else np.ravel(loads),
        Noises=np.ravel(noises),
        Networks=count("networks", networks),
        Cues=count("cues", cues),
        Seed=checked_seed(seed),
        Threads=count("threads", threads),
    )
    (points,) = call("capacity", sweep, None if patterns is None else as_rows(patterns))
    found: list[CapacityPoint] = json.loads(points, object_hook=_typed)
    return found


def _typed(fields: dict[str, Any]) -> Estimate | CapacityPoint:
    return Estimate(**fields) if "mean" in fields else CapacityPoint(**fields)
