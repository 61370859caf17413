"""Times batches: beside single searches, on two threads, and exact beside FAISS's flat index."""

import time

from common import publish, table
from datasets import RECIPES, Dataset, Matrix, prepare
from ours import Flymem
from peer_cache import as_peers_take, variants_of
from peers import FaissFlat

K, ACCURACY, EXACT_QUERIES = 10, 0.95, 1000


def flat_rate(data: Dataset, queries: Matrix) -> float:
    import faiss

    (flat,) = variants_of(FaissFlat, data)
    flat.build(as_peers_take(data, data.load("rows")))
    faiss.omp_set_num_threads(1)
    times = []
    for _ in range(2):
        start = time.perf_counter()
        flat.search(as_peers_take(data, queries), K)
        times.append(time.perf_counter() - start)
    return len(queries) / min(times)


def row(data: Dataset) -> list[str]:
    queries = data.load("queries")
    with Flymem(data) as flymem:

        def rate(queries: Matrix, accuracy: float, threads: int, runs: int) -> float:
            times = (flymem.search(queries, K, accuracy, threads)[1] for _ in range(runs))
            return len(queries) / min(times)

        single, one, two = (rate(queries, ACCURACY, threads, 7) for threads in (0, 1, 2))
        exact = rate(queries[:EXACT_QUERIES], 1, 1, 2)
    flat = flat_rate(data, queries[:EXACT_QUERIES])
    return [
        data.name,
        f"{single:,.0f}",
        f"{one:,.0f} ({one / single:.2f}×)",
        f"{two:,.0f} ({two / one:.2f}×)",
        f"{exact:,.0f}",
        f"{flat:,.0f} ({exact / flat:.1f}×)",
    ]


def main() -> None:
    header = ["Set", "One at a time", "A batch", "On two threads", "Exact batch", "FAISS flat"]
    publish({"batches": table(header, [row(prepare(name)) for name in RECIPES])}, True)


if __name__ == "__main__":
    main()
