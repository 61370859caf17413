"""Hopfield networks."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Floats, Ids, Reals, Texts, as_matrix, as_rows, as_vector, ids_json, texts
from ._go import Saved, call, checked_seed, count, options

# Go numbers these in this order.
_CHOICES = {"order": ("random", "shuffled", "in-turn", "synchronous"), "tie": ("stay", "on", "off")}


class Dynamics(TypedDict, total=False):
    """The keywords that steer a recall. Without any, it is that of the 1982 paper.

    Attributes:
        seed: Picks whatever is random. Row i of a matrix of cues has the seed plus i.
        order: In which the units are updated. The sparse and modern rules update all at once.
        sequence: Every unit once, for the order "in-turn".
        tie: What a unit does when its field equals its threshold.
        temperature: On the scale of the energy. It makes updates random, so the state never rests.
        hold: Keep the known units of the cue as they are.
        max_steps: Ends a recall with the status "limit".
        threads: The most cores to use. The default is all.
    """

    seed: int
    order: Literal["random", "shuffled", "in-turn", "synchronous"]
    sequence: Sequence[int]
    tie: Literal["stay", "on", "off"]
    temperature: float
    hold: bool
    max_steps: int
    threads: int


def _dynamics(given: Dynamics) -> str:
    if unknown := given.keys() - Dynamics.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    chosen = {}
    for name, choices in _CHOICES.items():
        if (choice := given.get(name, choices[0])) not in choices:
            raise ValueError(f"{name} is {choice!r}; use one of {', '.join(choices)}")
        chosen[name] = choices.index(choice)
    return options(
        Seed=checked_seed(given.get("seed", 0)),
        Sequence=given.get("sequence"),
        Temperature=given.get("temperature"),
        Hold=bool(given.get("hold")),
        MaxSteps=count("max_steps", given.get("max_steps")),
        Threads=count("threads", given.get("threads")),
        **chosen,
    )


@dataclass(frozen=True, eq=False)
class Recalled:
    """Where a recall ended. For a matrix of cues, each field has an entry for each.

    Attributes:
        status: "stored", "inverse" (a pattern with every unit flipped), "spurious" (at rest on
            something else), "cycle" or "limit" (still moving after max_steps).
        id: That of the pattern, if the status is "stored" or "inverse", or else "".
        state: The last state, written as the cue was.
        energy: That of the last state.
        steps: How many updates changed the state.
        nearest: The id of the pattern nearest to the state.
        overlap: With that pattern: 1 for the same state, and −1 for its inverse.
    """

    status: str | Texts
    id: str | Texts
    state: Floats
    energy: float | Reals
    steps: int | NDArray[np.int64]
    nearest: str | Texts
    overlap: float | Reals


class Trace(NamedTuple):
    """The state and its energy at the start of a recall, and after each step."""

    states: Floats
    energies: Reals


class Outcome(NamedTuple):
    """One way for a recall to end, and how many trials ended so."""

    status: str
    id: str
    trials: int


class Standing(NamedTuple):
    """How well a network holds a pattern.

    Attributes:
        id: The pattern's.
        unstable: How many of its units an update would change.
        rival: The id of the pattern most like it, or like its inverse.
        overlap: With the rival.
        confusable: Whether the two are much more alike than random patterns would be.
    """

    id: str
    unstable: int
    rival: str
    overlap: float
    confusable: bool


class Hopfield(Saved):
    """A network that restores stored patterns from partial or noisy cues. Threads may share one.

    Patterns are 0 and 1, or −1 and 1, or for the rules "modern" and "sparsemax" any values.

    Args:
        units: The length of a pattern.
        rule: "auto", which keeps every pattern stable, or "hebb", "storkey", "projection", "mpf",
            "dense", "exponential", "modern", "sparsemax", "willshaw" or "bcpnn".
        states: "pm1" or "01", the values that units take in the dynamics.
        thresholds: One for each unit, on the scale of the weights.
        clip: Replace each of Hebb's weights with its sign.
        degree: The power in the rule "dense". The default is 3.
        beta: The sharpness of "exponential", "modern" and "sparsemax".
        winners: How many units "willshaw" and "bcpnn" keep on.
    """

    _kind = "network"

    def __init__(
        self,
        units: int,
        rule: str = "auto",
        *,
        states: str | None = None,
        thresholds: ArrayLike | None = None,
        clip: bool = False,
        degree: int | None = None,
        beta: float | None = None,
        winners: int | None = None,
    ) -> None:
        if beta is not None and not beta > 0:
            raise ValueError(f"beta is {beta}, and must be above 0")
        learning = options(
            rule=rule,
            states=states,
            thresholds=thresholds,
            clip=bool(clip),
            degree=count("degree", degree),
            beta=beta,
            winners=count("winners", winners),
        )
        self._make("new", count("units", units), learning, brief=rule == "auto")

    @classmethod
    def from_weights(
        cls, weights: ArrayLike, thresholds: ArrayLike | None = None, *, states: str | None = None
    ) -> Self:
        """Returns a network in which the field of unit i is Σ weights[i, j]·state[j].

        Patterns that are stored in it only give states their names.
        """
        given = options(states=states, thresholds=thresholds)
        return cls._of("from_weights", as_rows(weights), given)

    def __repr__(self) -> str:
        return f"<flymem.Hopfield: {self.units} units, {len(self)} patterns, rule {self.rule}>"

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def units(self) -> int:
        """The length of a pattern."""
        return int(call("network.describe", self._object, brief=True)[0])

    @property
    def rule(self) -> str:
        """The rule in effect, which for "auto" is the one that it took."""
        return str(call("network.describe", self._object, brief=True)[1])

    @property
    def ids(self) -> Texts:
        """The ids of the patterns, in the order of storing."""
        return texts(call("network.ids", self._object, brief=True)[0])

    def patterns(self) -> Floats:
        """Returns the patterns, in the order of `ids`."""
        patterns: Floats = call("network.patterns", self._object)[0]
        return patterns

    def weights(self) -> tuple[Floats, Reals]:
        """Returns the weights and thresholds. The dense and modern rules have none, and raise."""
        weights, thresholds = call("network.weights", self._object)
        return weights, thresholds

    def store(self, patterns: ArrayLike, ids: Ids | None = None) -> None:
        """Adds a pattern or the rows of a matrix, all or none. Ids default to numbers from "0"."""
        rows = as_matrix(patterns)
        call("network.store", self._object, rows, None if ids is None else ids_json(ids, len(rows)))

    def remove(self, ids: Ids) -> None:
        """Forgets patterns, leaving the network that the others alone would give."""
        call("network.remove", self._object, ids_json(ids))

    def recall(self, cues: ArrayLike, **dynamics: Unpack[Dynamics]) -> Recalled:
        """Updates units, from a cue or from each row of a matrix, until none would change.

        NaN, None and masked entries are unknown. See `Dynamics` for the keywords.
        """
        rows = as_rows(cues)
        brief = rows.ndim == 1 and "max_steps" not in dynamics
        status, ids, states, energies, steps, nearest, overlaps = call(
            "network.recall", self._object, rows, _dynamics(dynamics), brief=brief
        )
        ids, nearest = texts(ids), texts(nearest)
        if rows.ndim == 2:
            return Recalled(status, ids, states, energies, steps, nearest, overlaps)
        rest = energies.item(), steps.item(), nearest.item(), overlaps.item()
        return Recalled(status.item(), ids.item(), states[0], *rest)

    def trace(self, cue: ArrayLike, **dynamics: Unpack[Dynamics]) -> Trace:
        """Returns every step of the recall from one cue."""
        return Trace(*call("network.trace", self._object, as_vector(cue), _dynamics(dynamics)))

    def trials(self, cue: ArrayLike, trials: int, **dynamics: Unpack[Dynamics]) -> list[Outcome]:
        """Recalls from one cue with that many seeds, and returns the commonest outcome first."""
        steering = count("trials", trials), _dynamics(dynamics)
        (outcomes,) = call("network.trials", self._object, as_vector(cue), *steering)
        return [Outcome(each["Status"], each["ID"], each["Count"]) for each in json.loads(outcomes)]

    def energy(self, state: ArrayLike) -> float:
        """Returns the energy of a state in which every unit is known."""
        return float(call("network.energy", self._object, as_vector(state), brief=True)[0])

    def inspect(self) -> list[Standing]:
        """Returns the standing of each pattern, in the order of `ids`."""
        return [
            Standing(**{name.lower(): value for name, value in each.items()})
            for each in json.loads(call("network.inspect", self._object)[0]) or []
        ]
