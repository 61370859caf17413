"""A baseline as a command: width_script.py JOB CASE WORK writes its result in WORK."""

import os
import sys
from pathlib import Path

import numpy as np

from width_models import fill, model_jobs
from width_plain import Case, Store, store_jobs


def main(job: str, case: Case, work: Path) -> None:
    store = Store(case, work / "store")
    if job == "add":
        import pyarrow.parquet

        records = pyarrow.parquet.ParquetFile(case.folder / "records.parquet").read()
        rows = records["vector"].combine_chunks().flatten().to_numpy().reshape(case.count, -1)
        store.add(rows, records["shelf"].to_numpy())
    elif job == "fill":
        torn = np.genfromtxt(case.folder / "table.csv", delimiter=",", skip_header=1)
        np.savetxt(work / "out.csv", fill(torn), "%.8g", ",")
    else:
        jobs = store_jobs(case, store) | model_jobs(case)
        jobs["search"] = lambda: store.search(case["query"])
        jobs["get"], jobs["export"] = lambda: store.rows[:100], lambda: store.rows
        with (work / "out.npy").open("wb") as file:
            np.save(file, jobs[job]())
            file.flush()
            os.fsync(file.fileno())  # as flymem does


if __name__ == "__main__":
    main(sys.argv[1], Case(Path(sys.argv[2])), Path(sys.argv[3]))
