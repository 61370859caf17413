"""flymem's peers. Each builds on all cores, and answers all queries in one call on one thread."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from datasets import Matrix
from truth import Rows

CORES = os.cpu_count() or 1
Setting = tuple[float, ...]
Ladder = Sequence[Setting]  # from fastest to most accurate


def rising(start: int, end: int) -> list[int]:
    """Returns whole numbers from start to end, each about 1.4 times the last."""
    steps = int(math.log(end / start, 1.4)) + 1
    return sorted({round(start * 1.4**step) for step in range(steps)})


def probe_ladders(cells: int, k: int, shares: Iterable[float]) -> list[Ladder]:
    """Returns ladders of (cells probed, rows measured again), with both rising together."""
    return [
        [(probes, round(k + share * math.sqrt(probes * k * 10))) for probes in rising(1, cells)]
        for share in shares
    ]


@dataclass
class Peer(ABC):
    """One way to build a peer's index. Under cosine, rows and queries come at unit length."""

    name: ClassVar[str]
    module: ClassVar[str]
    choices: ClassVar[Sequence[int]] = (0,)  # the variants, unless they depend on the dimension
    count: int
    dim: int
    metric: str
    variant: int
    index: Any = None

    @classmethod
    def variants(cls, dim: int) -> Sequence[int]:
        """Returns the values of the build's main setting, the usual one first."""
        return cls.choices

    @abstractmethod
    def build(self, rows: Matrix) -> None: ...

    @abstractmethod
    def load(self, path: Path) -> None: ...

    def save(self, path: Path) -> None:
        self.index.save(str(path))

    def ladders(self, k: int) -> list[Ladder]:
        """Returns the settings to sweep. For a graph, that is the breadth of its search."""
        return [[(breadth,) for breadth in rising(k, 20_000)]]

    @abstractmethod
    def search(self, queries: Matrix, k: int, *setting: Any) -> Rows: ...

    @property
    def cells(self) -> int:
        """The number of cells for an inverted index: the power of two nearest to 2√n."""
        return 1 << round(math.log2(2 * math.sqrt(self.count)))

    def by_metric(self, l2: Any, product: Any) -> Any:
        return l2 if self.metric == "l2" else product


class Hnswlib(Peer):
    name, module = "hnswlib", "hnswlib"
    choices = 16, 32  # links

    def _start(self) -> None:
        import hnswlib

        self.index = hnswlib.Index(self.by_metric("l2", "ip"), self.dim)

    def build(self, rows: Matrix) -> None:
        self._start()
        self.index.init_index(len(rows), M=self.variant, ef_construction=200)
        self.index.add_items(rows)

    def save(self, path: Path) -> None:
        self.index.save_index(str(path))

    def load(self, path: Path) -> None:
        self._start()
        self.index.load_index(str(path))

    def search(self, queries: Matrix, k: int, *setting: Any) -> Rows:
        self.index.set_ef(*setting)
        return np.asarray(self.index.knn_query(queries, k, num_threads=1)[0])


class Faiss(Peer):
    module = "faiss"

    def _make(self, recipe: str) -> None:
        import faiss

        faiss.omp_set_num_threads(CORES)
        metric = self.by_metric(faiss.METRIC_L2, faiss.METRIC_INNER_PRODUCT)
        self.index = faiss.index_factory(self.dim, recipe, metric)

    def save(self, path: Path) -> None:
        import faiss

        faiss.write_index(self.index, str(path))

    def load(self, path: Path) -> None:
        import faiss

        faiss.omp_set_num_threads(1)
        self.index = faiss.read_index(str(path))


class FaissFlat(Faiss):
    name = "FAISS flat"

    def build(self, rows: Matrix) -> None:
        self._make("Flat")
        self.index.add(rows)

    def ladders(self, k: int) -> list[Ladder]:
        return [[()]]

    def search(self, queries: Matrix, k: int, *setting: Any) -> Rows:
        return np.asarray(self.index.search(queries, k)[1])


class FaissHnsw(Faiss):
    name = "FAISS HNSW"
    choices = (24,)  # links

    def build(self, rows: Matrix) -> None:
        self._make(f"HNSW{self.variant}")
        self.index.hnsw.efConstruction = 128
        self.index.add(rows)

    def search(self, queries: Matrix, k: int, *setting: Any) -> Rows:
        (self.index.hnsw.efSearch,) = setting
        return np.asarray(self.index.search(queries, k)[1])


class FaissFastScan(Faiss):
    name = "FAISS IVF FastScan"
    choices = 2, 4  # dimensions to a 4-bit code

    def build(self, rows: Matrix) -> None:
        self._make(f"IVF{self.cells},PQ{self.dim // self.variant}x4fs,RFlat")
        self.index.train(rows)
        self.index.add(rows)

    def ladders(self, k: int) -> list[Ladder]:
        return probe_ladders(self.cells, k, (0.4 * self.variant, 1.2 * self.variant))

    def search(self, queries: Matrix, k: int, *setting: Any) -> Rows:
        import faiss

        faiss.extract_index_ivf(self.index).nprobe, again = setting
        self.index.k_factor = again / k
        return np.asarray(self.index.search(queries, k)[1])


class Usearch(Peer):
    name, module = "USearch", "usearch"
    choices = (16,)  # links

    def _start(self) -> None:
        from usearch.index import Index

        metric = self.by_metric("l2sq", "ip")
        self.index = Index(ndim=self.dim, metric=metric, dtype="f16", connectivity=self.variant)

    def build(self, rows: Matrix) -> None:
        self._start()
        self.index.add(np.arange(len(rows)), rows, threads=CORES)

    def load(self, path: Path) -> None:
        self._start()
        self.index.load(str(path))

    def search(self, queries: Matrix, k: int, *setting: Any) -> Rows:
        (self.index.expansion_search,) = setting
        return np.asarray(self.index.search(queries, k, threads=1).keys)


class Scann(Peer):
    name, module = "ScaNN", "scann"

    @classmethod
    def variants(cls, dim: int) -> Sequence[int]:
        return (2, 4) if dim > 512 else (2,)  # dimensions to a 4-bit code

    def build(self, rows: Matrix) -> None:
        import scann

        builder = scann.scann_ops_pybind.builder(
            rows, 10, self.by_metric("squared_l2", "dot_product")
        )
        tree = self.by_metric({}, {"spherical": True, "soar_lambda": 1.0})
        builder.tree(self.cells, 1, quantize_centroids=True, **tree)
        builder.score_ah(self.variant, self.by_metric(math.nan, 0.2))
        self.index = builder.reorder(100).set_n_training_threads(CORES).build()

    def save(self, path: Path) -> None:
        path.mkdir()
        self.index.serialize(str(path), relative_path=True)

    def load(self, path: Path) -> None:
        import scann

        self.index = scann.scann_ops_pybind.load_searcher(str(path))

    def ladders(self, k: int) -> list[Ladder]:
        return probe_ladders(self.cells, k, (0.3 * self.variant, 1.0 * self.variant))

    def search(self, queries: Matrix, k: int, *setting: Any) -> Rows:
        probes, again = setting
        return np.asarray(self.index.search_batched(queries, k, again, probes)[0])


class Lorann(Peer):
    name, module = "LoRANN", "lorann"

    @classmethod
    def variants(cls, dim: int) -> Sequence[int]:
        return sorted({min(dim // 32 * 32, kept) for kept in (128, 512)})  # dimensions kept

    @property
    def cells(self) -> int:
        return super().cells // (1 if self.count < 100_000 else 2)

    def build(self, rows: Matrix) -> None:
        import lorann

        distance = self.by_metric(lorann.L2, lorann.IP)
        self.index = lorann.LorannIndex(rows, self.cells, self.variant, distance=distance)
        self.index.build()

    def load(self, path: Path) -> None:
        import lorann

        self.index = lorann.LorannIndex.load(str(path))

    def ladders(self, k: int) -> list[Ladder]:
        return probe_ladders(self.cells, k, (0.3, 0.7, 2, 6))

    def search(self, queries: Matrix, k: int, *setting: Any) -> Rows:
        return np.asarray(self.index.search(queries, k, *setting, n_threads=1))


class SymphonyQG(Peer):
    name, module = "SymphonyQG", "rabitqlib"
    choices = 32, 64  # links

    def build(self, rows: Matrix) -> None:
        from rabitqlib import SymqgIndex

        self.index = SymqgIndex(self.dim, max_degree=self.variant, seed=0)
        self.index.add(rows, num_threads=CORES)

    def load(self, path: Path) -> None:
        from rabitqlib import SymqgIndex

        self.index = SymqgIndex.load(path)

    def search(self, queries: Matrix, k: int, *setting: Any) -> Rows:
        return np.asarray(self.index.search(queries, k, *setting, num_threads=1)[0])


class IvfRabitq(Peer):
    name, module = "IVF-RaBitQ", "rabitqlib"
    choices = 32, 8  # bits a value

    def build(self, rows: Matrix) -> None:
        from rabitqlib import IvfIndex

        self.index = IvfIndex(self.dim, self.cells, nbits=self.variant, seed=0)
        self.index.add(rows, num_threads=CORES, fast_quantization=True)

    def load(self, path: Path) -> None:
        from rabitqlib import IvfIndex

        self.index = IvfIndex.load(path)

    def ladders(self, k: int) -> list[Ladder]:
        return [[(probes,) for probes in rising(1, self.cells)]]

    def search(self, queries: Matrix, k: int, *setting: Any) -> Rows:
        return np.asarray(self.index.search(queries, k, *setting, num_threads=1)[0])


PEERS: list[type[Peer]] = [
    Hnswlib,
    SymphonyQG,
    IvfRabitq,
    Lorann,
    Scann,
    FaissFastScan,
    FaissHnsw,
    Usearch,
]
