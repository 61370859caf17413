"""Times Hopfield recall and training on one thread, beside NumPy, SciPy and hopfieldnetwork."""

import os

os.environ.update(OPENBLAS_NUM_THREADS="1", GOMAXPROCS="1", MPLBACKEND="Agg")

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from hopfieldnetwork import HopfieldNetwork

import network_peers as peers
import network_pictures
from common import print_table, require, run
from network_peers import Floats

SIZES = [(1024, 100), (4096, 400)]
NOISE = 0.1
PEER_CUES = 10  # hopfieldnetwork is timed on this many
MOST_FLOW_UNITS = 1024  # SciPy takes minutes beyond
WITHOUT_WEIGHTS = ("hebb", "willshaw", "bcpnn")


def fastest(job: Callable[[], Floats]) -> tuple[float, Floats]:
    """Repeats job for half a second, and returns its least time and its answer."""
    least, begun = np.inf, time.perf_counter()
    while True:
        start = time.perf_counter()
        answer = job()
        least = min(least, time.perf_counter() - start)
        if time.perf_counter() - begun > 0.5:
            return least, answer


def flymem(job: str, rule: str, patterns: Floats, cues: Floats) -> tuple[float, Floats]:
    units = patterns.shape[1]
    with tempfile.TemporaryDirectory() as folder:
        patterns.tofile(Path(folder, "patterns.f32"))
        cues.tofile(Path(folder, "cues.f32"))
        seconds = float(run("networks", job, rule, units, folder))
        return seconds, np.fromfile(Path(folder, "answer.f32"), np.float32).reshape(-1, units)


def row(job: str, patterns: Floats, peer: str, theirs: float, ours: float) -> list[str]:
    size = f"{patterns.shape[1]}, {len(patterns)}"
    return [job, size, peer, f"{theirs * 1e6:,.1f}", f"{ours * 1e6:,.1f}", f"{theirs / ours:.1f}"]


def recall_rows(x: Floats, cues: Floats) -> list[list[str]]:
    ours, states = flymem("synchronous", "hebb", x, cues)
    theirs, expected = fastest(partial(peers.synchronous, x, cues))
    require(np.array_equal(states, expected), "synchronous recalls agree")
    rows = [row("synchronous recall, a cue", x, "NumPy", theirs / len(cues), ours / len(cues))]

    network = HopfieldNetwork(x.shape[1])
    network.w = peers.hebb(x).astype(np.float64) / x.shape[1]

    def settle(cue: Floats) -> Floats:
        network.set_initial_neurons_state(cue.astype(np.float64))  # spares a cast for each unit
        network.update_neurons(0, "async", run_max=True)
        return np.asarray(network.S, np.float32)

    ours, states = flymem("random", "hebb", x, cues)
    theirs, expected = fastest(lambda: np.array([settle(cue) for cue in cues[:PEER_CUES]]))
    agreeing = (states[:PEER_CUES] == expected).mean()
    require(agreeing > 0.99, "asynchronous recalls agree")  # the orders differ
    times = theirs / PEER_CUES, ours / len(cues)
    return [*rows, row("asynchronous recall, a cue", x, "hopfieldnetwork", *times)]


def training_rows(rule: str, x: Floats) -> list[list[str]]:
    """Where flymem trains without forming weights, both sides are timed with and without them."""
    lazy = rule in WITHOUT_WEIGHTS
    ours, weights = flymem("weights" if lazy else "train", rule, x, x[:0])
    theirs, expected = fastest(partial(peers.TRAINERS[rule], x))
    if rule == "mpf":  # the flow has no single minimum here
        require(np.corrcoef(weights.ravel(), expected.ravel())[0, 1] > 0.95, "mpf agrees")
    elif len(weights):
        require(np.allclose(weights, expected, atol=1e-4), f"{rule} agrees")
    if not lazy:
        return [row(f"train {rule}", x, "NumPy, SciPy", theirs, ours)]
    kept, _ = fastest(partial(peers.keep, x, off=x.min()))
    return [
        row(f"train {rule}", x, "NumPy", kept, flymem("train", rule, x, x[:0])[0]),
        row(f"train {rule} and form its weights", x, "NumPy", theirs, ours),
    ]


def main() -> None:
    random, rows = np.random.default_rng(1), []
    for units, count in SIZES:
        x = random.choice(np.array([-1, 1], np.float32), (count, units))
        ranks = random.random((count, units)).argsort(1)
        rows += recall_rows(x, np.where(ranks < round(NOISE * units), -x, x))
        sparse = (ranks < units // 20).astype(np.float32)
        for rule in peers.TRAINERS:
            if rule != "mpf" or units <= MOST_FLOW_UNITS:
                rows += training_rows(rule, sparse if rule in ("willshaw", "bcpnn") else x)
    print_table(["Job", "N, P", "Peer", "Peer, µs", "flymem, µs", "Times faster"], rows)
    network_pictures.main()


if __name__ == "__main__":
    main()
