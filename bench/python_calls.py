"""Times the Python package beside Go and hnswlib, and watches its memory over a million calls."""

import argparse
import importlib
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from common import CACHE, print_table
from contenders import Hnswlib
from datasets import RECIPES, Dataset, Matrix, prepare
from search import K, Point, rate_at
from truth import Truth

ACCURACY = 0.95
ROUNDS = 7  # Go and Python take turns, and the best of each counts
QUERIES = 3000  # for the comparisons with Go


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
    command = [CACHE / "python_calls", store, file]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as go:
        assert go.stdout
        for name, job in jobs.items():
            times = []
            for _ in range(ROUNDS if name in ("recall", "hash") else 3 * ROUNDS):
                print(name, ACCURACY, file=go.stdin, flush=True)
                times.append((float(go.stdout.readline()), seconds(job)))
            theirs, ours = np.min(times, axis=0) / len(queries)
            if name == "single":
                cells += [f"{theirs * 1e6:.1f} µs", f"{(ours - theirs) * 1e6:+.1f} µs"]
            else:
                cells.append(f"{1 / ours:,.0f}/s, {theirs / ours:.0%}")
    return cells


def single_rate(truth: Truth, settings: Any, searcher: Callable[[float], Callable[..., Any]]) -> float:
    """Returns the queries a second, one to a call, at ACCURACY as brute force measures it."""
    points: list[Point] = []
    queries = list(truth.queries)
    for setting in settings:
        search = searcher(setting)
        accuracy = truth.accuracy(search(truth.queries)[0].astype(np.int64))

        def each(search: Callable[..., Any] = search) -> None:
            for query in queries[:QUERIES]:
                search(query)

        points.append(Point(accuracy, QUERIES / min(seconds(each) for _ in range(3))))
        if accuracy >= ACCURACY:
            break
    return rate_at(points, ACCURACY)


def beside_hnswlib(memory: Any, data: Dataset) -> list[str]:
    truth, peer = Truth(data, K), Hnswlib(data, 16, cached=True)

    def knn_query(ef: float) -> Callable[..., Any]:
        peer.index.set_ef(int(ef))
        return partial(peer.index.knn_query, k=K, num_threads=1)

    ours = single_rate(
        truth, (0.91, 0.93, 0.95, 0.97), lambda asked: partial(memory.search, k=K, accuracy=asked)
    )
    theirs = single_rate(truth, peer.settings, knn_query)
    return [f"{ours:,.0f}/s", f"{theirs:,.0f}/s", f"{ours / theirs:.1f}×"]


def peaks_over_a_million_calls(flymem: Any) -> list[str]:
    """Returns the peak resident memory after each quarter, with every kind of result made."""
    rows = np.random.default_rng(0).normal(size=(200, 16)).astype(np.float32)
    memory, circuit = flymem.Memory(), flymem.FlyHash(16)
    memory.put(rows, meta={"kind": "row"})
    peaks = []
    for done in range(5, 1_000_001, 5):
        row = rows[done // 5 % len(rows)]
        memory.search(row)
        memory.search(row, 1, meta=True)
        memory.recall(row)
        circuit.hash(row)
        assert "absent" not in memory  # an error
        if done % 250_000 == 0:
            peaks.append(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.1f} MiB")
    return peaks


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run python_calls", description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=list(RECIPES), default=["fashion"])
    options, flymem = parser.parse_args(), install()
    quarters = [f"Peak after {calls:,} calls" for calls in range(250_000, 1_000_001, 250_000)]
    print_table(quarters, [peaks_over_a_million_calls(flymem)])  # before a large set hides it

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
    print()
    batches = [f"Batch {job}, and share of Go's rate" for job in ("search", "recall", "hash")]
    print_table(["Set", "One search in Go", "Python adds", *batches], with_go)
    print()
    print_table(["Set", f"Single searches at {ACCURACY}", "hnswlib M=16", "Ratio"], with_hnswlib)


if __name__ == "__main__":
    main()
