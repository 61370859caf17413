"""Times the Python package beside Go and hnswlib, and watches its memory over a million calls."""

import argparse
import importlib
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from common import CACHE, GoSide, print_table, resident_megabytes
from datasets import RECIPES, Dataset, Matrix, prepare
from ours import ACCURACIES
from peer_cache import as_peers_take, build, path_of, variants_of
from peers import Hnswlib, Ladder, Setting
from sweep import Curve, measure, rate_at
from truth import Rows, Truth

Searcher = Callable[..., Callable[..., Any]]  # takes a setting, and returns a search
K, ACCURACY = 10, 0.95
ROUNDS = 7  # Go and Python take turns, and the best of each counts
QUERIES = 2000


def install() -> Any:
    """Builds the package from this checkout, and returns it."""
    target = CACHE / "python"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--no-deps"]
    subprocess.run([*pip, "--target", target, Path(__file__).parents[1] / "python"], check=True)
    sys.path.insert(0, str(target))
    return importlib.import_module("flymem")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def beside_go(flymem: Any, memory: Any, store: Path, queries: Matrix) -> list[str]:
    """Returns the cost of a single search, and the rates of batches as shares of Go's."""
    np.save(file := store.parent / "queries.npy", queries)
    circuit, listed = flymem.FlyHash(queries.shape[1]), list(queries)

    def single() -> None:
        for query in listed:
            memory.search(query, K, accuracy=ACCURACY)

    jobs: dict[str, Callable[[], object]] = {
        "single": single,
        "search": partial(memory.search, queries, K, accuracy=ACCURACY),
        "recall": partial(memory.recall, queries),
        "hash": partial(circuit.hash, queries),
    }
    cells = []
    with GoSide("python_calls", store, file) as go:
        for name, job in jobs.items():
            times = []
            for _ in range(ROUNDS if name in ("recall", "hash") else 3 * ROUNDS):
                times.append((go.ask(f"{name} {ACCURACY}"), seconds(job)))
            theirs, ours = np.min(times, axis=0) / len(queries)
            if name == "single":
                cells += [f"{theirs * 1e6:.1f} µs", f"{(ours - theirs) * 1e6:+.1f} µs"]
            else:
                cells.append(f"{1 / ours:,.0f}/s, {theirs / ours:.0%}")
    return cells


def single_rate(truth: Truth, queries: Matrix, ladder: Ladder, searcher: Searcher) -> float:
    """Returns the queries a second, one to a call, at ACCURACY as brute force measures it."""
    listed = list(queries)

    def search(setting: Setting) -> tuple[Rows, float]:
        one = searcher(*setting)
        found = one(queries)[0].astype(np.int64)
        return found, seconds(lambda: deque(map(one, listed), 0))

    curve: Curve = []
    for setting in ladder:
        curve.append(measure(search, setting, truth))
        if curve[-1].accuracy >= ACCURACY:
            break
    return rate_at(curve, ACCURACY)


def beside_hnswlib(memory: Any, data: Dataset) -> list[str]:
    truth = Truth(data, K, count=QUERIES)

    def search(accuracy: float) -> Callable[..., Any]:
        return partial(memory.search, k=K, accuracy=accuracy)

    def knn_query(index: Any, ef: int) -> Callable[..., Any]:
        index.set_ef(ef)
        return partial(index.knn_query, k=K, num_threads=1)

    theirs, queries = 0.0, as_peers_take(data, truth.queries)
    for peer in variants_of(Hnswlib, data):
        if not path_of(peer, data).exists():
            build(peer, data)
        peer.load(path_of(peer, data))
        rate = single_rate(truth, queries, peer.ladders(K)[0], partial(knn_query, peer.index))
        theirs = max(theirs, rate)
    ours = single_rate(truth, truth.queries, [(asked,) for asked in ACCURACIES], search)
    return [f"{ours:,.0f}/s", f"{theirs:,.0f}/s", f"{ours / theirs:.1f}×"]


def memory_over_a_million_calls(flymem: Any) -> list[str]:
    """Returns the resident memory after each quarter, with every kind of result made."""
    rows = np.random.default_rng(0).normal(size=(200, 16)).astype(np.float32)
    memory, circuit = flymem.Memory(), flymem.FlyHash(16)
    memory.put(rows, meta={"kind": "row"})
    sizes = []
    for done in range(5, 1_000_001, 5):
        row = rows[done // 5 % len(rows)]
        memory.search(row)
        memory.search(row, 1, meta=True)
        memory.recall(row)
        circuit.hash(row)
        assert "absent" not in memory  # an error
        if done % 250_000 == 0:
            sizes.append(f"{resident_megabytes():.1f} MB")
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run python_calls", description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=list(RECIPES), default=["fashion"])
    options, flymem = parser.parse_args(), install()
    quarters = [f"Resident after {calls:,} calls" for calls in range(250_000, 1_000_001, 250_000)]
    print_table(quarters, [memory_over_a_million_calls(flymem)])

    with_go, with_hnswlib = [], []
    for name in options.sets:
        data = prepare(name)
        with tempfile.TemporaryDirectory() as work:
            store = Path(work, "store")
            with flymem.Memory(store, metric=data.metric) as memory:
                memory.put(data.load("rows"))
            with flymem.Memory(store, read_only=True) as memory:
                queries = data.load("queries")[:QUERIES]
                with_go.append([name, *beside_go(flymem, memory, store, queries)])
                with_hnswlib.append([name, *beside_hnswlib(memory, data)])
    batches = [f"Batch {job}, and share of Go's rate" for job in ("search", "recall", "hash")]
    print_table(["Set", "One search in Go", "Python adds", *batches], with_go)
    print_table(["Set", f"Single searches at {ACCURACY}", "hnswlib", "Ratio"], with_hnswlib)


if __name__ == "__main__":
    main()
