"""Runs the command line with no settings on each data set, and checks its answers."""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from common import CACHE, json_lines, print_table, run
from datasets import RECIPES, Matrix, prepare
from truth import Truth

CUES = 2000


def flymem(*arguments: str | Path) -> tuple[list[Any], str]:
    """Returns what a command prints as JSON Lines, and how long it ran."""
    start = time.perf_counter()
    output = run("flymem", *arguments, "--json")
    seconds = time.perf_counter() - start
    return json_lines(output), f"{seconds:.2f} s"


def damage(rows: Matrix, chosen: list[int]) -> Matrix:
    """Hides the second half of some rows, and adds noise of 0.3 column deviations."""
    noise = 0.3 * rows.std(axis=0, dtype=np.float64).mean()
    cues = np.random.default_rng(1).normal(rows[chosen], noise).astype(np.float32)
    cues[:, rows.shape[1] // 2 :] = np.nan
    return cues


def check(name: str, work: Path) -> list[str]:
    data, store = prepare(name), work / name
    truth = Truth(data, 10)
    _, added = flymem("add", store, data.folder / "rows.npy", "--metric", data.metric)
    results, searched = flymem("search", store, data.folder / "queries.npy")
    found = np.array([[int(hit["id"]) for hit in result["hits"]] for result in results])

    chosen = np.random.default_rng(0).choice(len(truth.rows), CUES, replace=False).tolist()
    np.save(work / "cues.npy", damage(truth.rows, chosen))
    answers, recalled = flymem("recall", store, work / "cues.npy")
    right = sum(
        "id" in answer and np.array_equal(truth.rows[int(answer["id"])], truth.rows[row])
        for answer, row in zip(answers, chosen, strict=True)
    )
    statuses = Counter(answer["status"] for answer in answers)
    shares = [f"{count / CUES:.1%}" for count in (right, statuses["match"])]
    return [name, added, searched, f"{truth.accuracy(found):.4f}", recalled, *shares]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run defaults", description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=list(RECIPES), default=list(RECIPES))
    with tempfile.TemporaryDirectory(dir=CACHE) as work:
        rows = [check(name, Path(work)) for name in parser.parse_args().sets]
    print_table(["Set", "`add`", "`search`", "Accuracy", "`recall`", "Right row", "`match`"], rows)


if __name__ == "__main__":
    main()
