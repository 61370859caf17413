"""Fills tables with `flymem fill`, beside scikit-learn's KNNImputer on standardised columns."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.impute import KNNImputer

from common import CACHE, print_table

Table = NDArray[np.float64]

REMOVED = 0.2
ROWS, COLUMNS = 50_000, 30
BUNDLED = {
    "wine": datasets.load_wine,
    "breast cancer": datasets.load_breast_cancer,
    "diabetes": datasets.load_diabetes,
}


def correlated(random: np.random.Generator, rows: int) -> Table:
    """Columns that are sums of six hidden causes."""
    return random.normal(size=(rows, 6)) @ random.normal(size=(6, COLUMNS))


def curved(random: np.random.Generator, rows: int) -> Table:
    """Columns that are waves over four hidden causes."""
    phases = random.uniform(0, 6, COLUMNS)
    return 3 * np.sin(random.normal(size=(rows, 4)) @ random.normal(size=(4, COLUMNS)) + phases)


def clustered(random: np.random.Generator, rows: int) -> Table:
    """Rows of 200 kinds."""
    return random.normal(size=(200, COLUMNS))[random.integers(200, size=rows)]


def simulate(shape: Callable[[np.random.Generator, int], Table], rows: int) -> Table:
    """Adds noise to a shape, and gives each column a unit of its own."""
    random = np.random.default_rng(1)
    table = random.normal(shape(random, rows), 0.5)
    return np.round(table * 10 ** random.uniform(-1, 3, COLUMNS), 4)


def remove(table: Table, seed: int) -> Table:
    return np.where(np.random.default_rng(seed).random(table.shape) < REMOVED, np.nan, table)


def error(filled: Table, torn: Table, truth: Table) -> float:
    """RMSE in standard deviations over the first rows. A gap that was left counts as the mean."""
    rows = len(filled)
    filled = np.where(np.isnan(filled), np.nanmean(torn, axis=0), filled)
    misses = (filled - truth[:rows]) / truth.std(axis=0)
    return float(np.sqrt(np.mean(misses[np.isnan(torn[:rows])] ** 2)))


def flymem(torn: Table) -> tuple[Table, float]:
    """Returns the filled table, and the seconds from CSV file to CSV file."""
    with tempfile.TemporaryDirectory() as folder:
        given, filled = Path(folder, "torn.csv"), Path(folder, "filled.csv")
        columns = {f"c{j}": pa.array(c, from_pandas=True) for j, c in enumerate(torn.T)}
        pyarrow.csv.write_csv(pa.table(columns), given)
        command: list[str | Path] = [CACHE / "flymem", "fill", given, "-o", filled]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        return pd.read_csv(filled, engine="pyarrow").to_numpy(np.float64), seconds


def knn(torn: Table, rows: int) -> tuple[Table, float]:
    """Learns all of a table and fills its first rows. The seconds are scaled up to every row."""
    mean, deviation = np.nanmean(torn, axis=0), np.nanstd(torn, axis=0)
    scaled = (torn - mean) / deviation
    imputer = KNNImputer().fit(scaled)
    start = time.perf_counter()
    filled = imputer.transform(scaled[:rows])
    return filled * deviation + mean, (time.perf_counter() - start) * len(torn) / len(filled)


def bundled() -> None:
    lines = []
    for name, load in BUNDLED.items():
        truth, errors = load().data, []
        for seed in range(5):
            torn = remove(truth, seed)
            fills = flymem(torn)[0], knn(torn, len(torn))[0], torn
            errors.append([error(filled, torn, truth) for filled in fills])
        ours, theirs, means = np.array(errors).T
        figures = ours.mean(), theirs.mean(), means.mean(), (ours / theirs).max()
        lines.append([name, *(f"{figure:.3f}" for figure in figures)])
    print_table(["Error, 5 draws", "flymem", "KNNImputer", "Column mean", "Worst ratio"], lines)


def large(sample: int) -> None:
    lines = []
    for shape in correlated, curved, clustered:
        truth = simulate(shape, ROWS)
        torn = remove(truth, 0)
        (ours, seconds), (theirs, their_seconds) = flymem(torn), knn(torn, sample)
        _, tenfold = flymem(remove(simulate(shape, 10 * ROWS), 0))
        errors = [f"{error(filled[:sample], torn, truth):.3f}" for filled in (ours, theirs)]
        times = [f"{seconds:.2f} s", f"{their_seconds:.0f} s", f"{their_seconds / seconds:.0f}×"]
        lines.append([shape.__name__, *errors, *times, f"{tenfold:.1f} s"])
    header = [f"{ROWS:,} × {COLUMNS}", "Error", "KNNImputer's", "Time", "KNNImputer's", "Faster"]
    print_table([*header, "Time for 10× the rows"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sample",
        type=int,
        default=2500,
        help=f"rows that KNNImputer fills, each in about the same time; {ROWS} is all",
    )
    sample = parser.parse_args().sample
    bundled()
    large(sample)


if __name__ == "__main__":
    main()
