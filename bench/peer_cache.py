"""Builds the peers' indexes, and keeps them beside their data sets."""

import shutil
import sys
import time
from pathlib import Path

import numpy as np

from datasets import Dataset, Matrix
from peers import Peer


def as_peers_take(data: Dataset, vectors: Matrix) -> Matrix:
    """Returns vectors scaled to unit length, if the metric is cosine."""
    if data.metric == "cosine":
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    return vectors


def variants_of(kind: type[Peer], data: Dataset) -> list[Peer]:
    count, dim = np.load(data.folder / "rows.npy", mmap_mode="r").shape
    return [kind(count, dim, data.metric, variant) for variant in kind.variants(dim)]


def path_of(peer: Peer, data: Dataset) -> Path:
    return data.folder / f"{type(peer).__name__.lower()}-{peer.variant}.index"


def build(peer: Peer, data: Dataset) -> float:
    """Builds a peer's index, caches it unless one is there, and returns the seconds that took."""
    print(f"building {peer.name} {peer.variant} for {data.name}", file=sys.stderr)
    rows, path = as_peers_take(data, data.load("rows")), path_of(peer, data)
    start = time.perf_counter()
    peer.build(rows)
    seconds = time.perf_counter() - start
    if not path.exists():
        partial = path.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        peer.save(partial)
        partial.rename(path)
    return seconds
