"""Times FlyHash tags, wiring and the inverse beside NumPy and PyPI's FlyHash, on one thread."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import tempfile
import time
import timeit
import tracemalloc
from pathlib import Path

import numpy as np
from flyhash import FlyHash

from common import print_table, require, run

Shape = tuple[int, int, int, int]
SHAPES = [(50, 2000, 6, 100), (128, 1280, 12, 16), (128, 2560, 12, 128), (784, 7840, 78, 32)]
ROWS = 2048


def ours(task: str, shape: Shape, folder: Path) -> list[float]:
    """Returns seconds and bytes."""
    return [float(word) for word in run("hashing", task, " ".join(map(str, shape)), folder).split()]


def prepare(task: str, shape: Shape, folder: Path) -> tuple[list[float], np.ndarray, np.ndarray]:
    """Runs flymem on random rows, and returns its cost, the rows and its matrix."""
    d, m, s, _ = shape
    rows = np.random.default_rng(0).random((ROWS, d), np.float32)
    rows.tofile(folder / "rows")
    cost = ours(task, shape, folder)
    matrix = np.zeros((m, d), np.float32)
    np.put_along_axis(matrix, np.fromfile(folder / "wiring", np.int32).reshape(m, s), 1, axis=1)
    return cost, rows, matrix


def line(name: str, seconds: float, theirs: float, extra: str = "") -> list[str]:
    return [name, f"{seconds:.3g}", f"{theirs:.3g}", f"{theirs / seconds:.1f}×", extra]


def hashing(shape: Shape, folder: Path) -> list[str]:
    d, m, s, k = shape
    (seconds, _), rows, matrix = prepare("hash", shape, folder)
    weights = np.ascontiguousarray(-matrix.T)

    def tags(batch: int) -> list[np.ndarray]:
        parts = np.split(rows - rows.mean(axis=1, keepdims=True), ROWS // batch)
        return [np.argpartition(part @ weights, k - 1)[:, :k].copy() for part in parts]

    found = np.fromfile(folder / "tags", np.uint32).reshape(ROWS, k)
    agreeing = (np.sort(np.concatenate(tags(256))) == found).all(axis=1).mean()
    require(agreeing >= 0.99, f"the tags of {shape} agree")
    numpy = min(timeit.timeit(lambda b=b: tags(b), number=1) for b in (32, 128, 512) * 2)  # type: ignore[misc]
    peer = FlyHash(d, m, density=s, sparsity=k / m)
    pypi = min(timeit.repeat(lambda: peer(rows[:256]), number=1, repeat=2)) / 256
    each = 1e6 / ROWS
    return line(f"µs a row, {shape}", seconds * each, numpy * each, f"FlyHash {pypi * 1e6:.0f}")


def wiring(folder: Path) -> list[str]:
    d, m, s, _ = shape = (784, 1_000_000, 78, 1)
    random, chosen, start = np.random.default_rng(0), np.empty((m, s), np.int32), time.monotonic()
    for row in chosen:
        row[:] = random.choice(d, s, replace=False, shuffle=False)
    numpy = time.monotonic() - start
    return line("seconds to wire 1,000,000 cells", ours("wire", shape, folder)[0], numpy)


def inverting(folder: Path) -> list[str]:
    (seconds, memory), rows, matrix = prepare("invert", (784, 100_000, 78, 1), folder)
    tracemalloc.start()
    start = time.monotonic()
    inverse = np.linalg.pinv(matrix)
    numpy, peak = time.monotonic() - start, tracemalloc.get_traced_memory()[1]
    theirs = inverse @ (matrix @ (rows[0] - rows[0].mean()))
    solved = np.fromfile(folder / "solved", np.float32)
    require(np.allclose(solved, theirs, atol=1e-3), "the inverses agree")
    sizes = f"{memory / 1e6:.0f} MB against {peak / 1e6:.0f} MB"
    return line("seconds to invert 100,000 cells", seconds, numpy, sizes)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = [hashing(shape, folder) for shape in SHAPES] + [wiring(folder), inverting(folder)]
    print_table(["Task", "flymem", "NumPy", "Ratio", "Also"], rows)


if __name__ == "__main__":
    main()
