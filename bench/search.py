"""Runs flymem beside its peers: queries a second at equal accuracy, build time and memory.

A run of all sets and peers writes its tables and plots into docs/performance.md.
"""

import argparse
import importlib.util
import math
import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

import search_report
from common import CACHE
from datasets import RECIPES, Dataset, prepare
from ours import Flymem
from peer_cache import build, path_of, variants_of
from peers import PEERS, FaissFastScan, FaissFlat, Hnswlib, Peer, SymphonyQG
from search_report import FLYMEM, Results
from sweep import Result, Task, sweep_flymem, sweep_peer

T = TypeVar("T")
MAIN = Task("queries", 2000, 10)
TIMED = [Hnswlib, SymphonyQG, FaissFastScan]  # built in every run; the others, unless cached
BUILDS = 3  # of flymem, which is quick enough to take the median


def apart(work: Callable[..., T], *arguments: object, modules: str = "") -> T:
    """Does some work in a fresh process, which looks for modules in the given folder first."""
    saved, sys.path = sys.path, [modules, *sys.path]
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(work, *arguments).result()
    finally:
        sys.path = saved


def run_peer(
    kind: type[Peer], data: Dataset, slowest: dict[Task, float], timed: bool, modules: str = ""
) -> Result:
    """Returns the curves of all of a peer's indexes, with the memory and build of the first."""
    results = []
    for i, peer in enumerate(variants_of(kind, data)):
        wanted = (timed and i == 0) or not path_of(peer, data).exists()
        seconds = apart(build, peer, data) if wanted else math.nan
        results.append(apart(sweep_peer, peer, data, slowest, modules=modules))
        results[-1].build_seconds = seconds
    for other in results[1:]:
        for task, curves in other.curves.items():
            results[0].curves[task] += curves
    return results[0]


def run_flymem(data: Dataset, tasks: list[Task]) -> Result:
    seconds = []
    for _ in range(BUILDS - 1):
        with Flymem(data) as flymem:
            seconds.append(flymem.build_seconds)
    with Flymem(data) as flymem:
        result = sweep_flymem(flymem, data, tasks)
    result.build_seconds = sorted([*seconds, result.build_seconds])[BUILDS // 2]
    return result


def run_set(data: Dataset, kinds: list[type[Peer]], quick: bool, reuse: bool) -> dict[str, Result]:
    tasks = [MAIN] if quick else [MAIN, Task("queries", 250, 100)]
    if not quick and (data.folder / "headwords.npy").exists():
        tasks.append(Task("headwords", 1000, 10))
    results = {FLYMEM: run_flymem(data, tasks)}
    exact = run_peer(FaissFlat, data, dict.fromkeys(tasks, 0), timed=False)
    slowest = {task: exact.curves[task][0][0].rate for task in tasks}
    for kind in kinds:
        results[kind.name] = run_peer(kind, data, slowest, timed=kind in TIMED and not reuse)
    return results | {FaissFlat.name: exact}


def run_avx2(data: Dataset) -> dict[str, Result]:
    with Flymem(data, tier="avx2") as flymem:
        ours = sweep_flymem(flymem, data, [MAIN])
    theirs = run_peer(Hnswlib, data, {MAIN: 0}, timed=False, modules=str(CACHE / "avx2"))
    return {FLYMEM: ours, Hnswlib.name: theirs}


def main() -> None:
    names = {kind.__name__.lower(): kind for kind in PEERS}
    parser = argparse.ArgumentParser(prog="bench/run search", description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=list(RECIPES), default=list(RECIPES))
    parser.add_argument("--peers", nargs="+", choices=list(names), default=list(names))
    parser.add_argument("--reuse", action="store_true", help="build no index that is cached")
    parser.add_argument("--quick", action="store_true", help="fashion, k = 10 and four peers")
    options = parser.parse_args()
    if options.quick:
        options.sets = ["fashion"]
        options.peers = ["hnswlib", "symphonyqg", "ivfrabitq", "lorann"]

    wanted = [names[name] for name in options.peers]
    kinds = [kind for kind in wanted if importlib.util.find_spec(kind.module)]
    missing = [kind.name for kind in wanted if kind not in kinds]
    sets = [prepare(name) for name in options.sets]
    results: Results = {d.name: run_set(d, kinds, options.quick, options.reuse) for d in sets}
    avx2: Results = {} if options.quick else {data.name: run_avx2(data) for data in sets}
    whole = len(sets) == len(RECIPES) and len(wanted) == len(PEERS) and not options.reuse
    search_report.report(results, avx2, missing, into_docs=whole)


if __name__ == "__main__":
    main()
