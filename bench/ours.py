"""flymem's side of the search and recall benchmarks: a process of its own that uses the Go API."""

import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from common import CACHE, GoSide, resident_megabytes
from datasets import Dataset, Matrix
from truth import Rows

ACCURACIES = (0.8, 0.88, 0.91, 0.93, 0.95, 0.97, 0.98, 0.985, 0.99, 0.995)


@dataclass(frozen=True)
class Answers:
    rows: Rows  # -1 where the status is unknown
    statuses: NDArray[np.str_]
    vectors: Matrix  # of a blend
    seconds: float  # a cue

    def share(self, status: str) -> str:
        return f"{(self.statuses == status).mean():.1%}"


class Flymem:
    """A memory in RAM that holds a data set's rows, built on all cores."""

    def __init__(self, data: Dataset, tier: str = "") -> None:
        self.queries: Matrix | None = None
        self.work = tempfile.TemporaryDirectory(dir=CACHE)
        self.out = Path(self.work.name, "out")
        rows, env = data.folder / "rows.npy", os.environ | {"FLYMEM_CPU": tier}
        self.process = GoSide("runner", "-metric", data.metric, rows, env=env)
        self.build_seconds = float(self.process.reply())
        self.megabytes = resident_megabytes(self.process.pid)

    def _ask(self, queries: Matrix, **request: object) -> Any:
        if queries is not self.queries:  # so that a repeat follows straight on, as a peer's does
            request["Queries"] = path = f"{self.work.name}/queries.npy"
            np.save(path, queries)
            self.queries = queries
        return self.process.ask(json.dumps(request | {"Out": str(self.out)}))

    def search(
        self, queries: Matrix, k: int, accuracy: float, batch_threads: int = 0
    ) -> tuple[Rows, float]:
        """Returns the rows found and the seconds taken, a query at a time unless in a batch."""
        reply = self._ask(queries, Accuracy=accuracy, K=k, BatchThreads=batch_threads)
        return np.fromfile(self.out, np.int32).reshape(-1, k), reply["Seconds"]

    def recall(self, cues: Matrix, blend: bool = False, passes: int = 3) -> Answers:
        """Answers a cue at a time on one thread, and times the best of some passes."""
        reply = self._ask(cues, Passes=passes, Blend=blend)
        return Answers(
            np.array([int(name or -1) for name in reply["IDs"]]),
            np.array(reply["Statuses"]),
            np.fromfile(self.out, np.float32).reshape(cues.shape),
            reply["Seconds"] / len(cues),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()
        self.work.cleanup()
