"""Builds the benchmark's data sets from public packages and caches them as npy files."""

import gzip
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from common import CACHE

Matrix = NDArray[np.float32]
QUERIES = 10_000


@dataclass(frozen=True)
class Dataset:
    """A prepared set: a folder that holds rows.npy and queries.npy."""

    name: str
    metric: str
    folder: Path

    def load(self, part: str) -> Matrix:
        matrix: Matrix = np.load(self.folder / f"{part}.npy")
        return matrix


def unpack_debian(work: Path, *packages: str) -> Path:
    """Unpacks Debian packages without installing them, and returns their usr/share."""
    subprocess.run(["apt-get", "download", *packages], cwd=work, check=True, stdout=sys.stderr)
    for archive in work.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", archive, work], check=True)
    return work / "usr/share"


def hold_out(vectors: Matrix) -> dict[str, Matrix]:
    """Splits off QUERIES distinct vectors at random; no copy of one stays among the rows."""
    whole = np.ascontiguousarray(vectors).view(np.dtype((np.void, vectors[0].nbytes))).ravel()
    _, first, group = np.unique(whole, return_index=True, return_inverse=True)
    held = np.random.default_rng(0).choice(len(first), QUERIES, replace=False)
    return {"rows": vectors[~np.isin(group, held)], "queries": vectors[first[held]]}


def fashion(work: Path) -> dict[str, Matrix]:
    folder = unpack_debian(work, "dataset-fashion-mnist") / "datasets/fashion-mnist"

    def images(prefix: str) -> Matrix:
        data = gzip.decompress((folder / f"{prefix}-images-idx3-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=16).reshape(-1, 784).astype(np.float32)

    return {"rows": images("train"), "queries": images("t10k")}


def words(work: Path) -> dict[str, Matrix]:
    prefix = work / "env"
    create = ["micromamba", "create", "--yes", "--no-deps", "--channel", "conda-forge"]
    package = "spacy-model-en_core_web_lg"
    subprocess.run([*create, "--prefix", prefix, "python", package], check=True, stdout=sys.stderr)
    vectors = np.load(next(prefix.rglob("vocab/vectors")))
    return hold_out(vectors[vectors.any(axis=1)])


def pictures(share: Path) -> list[Path]:
    """Returns the largest file of each wallpaper, since many come in several sizes."""
    largest = {}
    for path in sorted(share.rglob("*"), key=lambda path: (path.lstat().st_size, path)):
        if path.suffix in (".jpg", ".png") and not path.is_symlink():
            theme, contents, _ = str(path).partition("/contents/")
            largest[theme if contents else path.stem.split("_")[0]] = path
    return sorted(largest.values())


def sift(work: Path) -> dict[str, Matrix]:
    import cv2

    share = unpack_debian(work, "mate-backgrounds", "plasma-workspace-wallpapers")
    detector = cv2.SIFT.create(nfeatures=70_000, contrastThreshold=0.008)
    found = []
    for path in pictures(share):
        picture = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        if picture is None:
            raise ValueError(f"{path}: not a readable picture")
        shrink = 3000 / picture.shape[1]
        if shrink < 1:
            picture = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        _, descriptors = detector.detectAndCompute(picture, None)
        if descriptors is not None:
            found.append(descriptors.astype(np.uint8))
    vectors = np.concatenate(found)
    _, first = np.unique(vectors.view(np.dtype((np.void, 128))), return_index=True)
    return hold_out(vectors[np.sort(first)].astype(np.float32))


def embed(texts: list[str]) -> Matrix:
    """Embeds texts with all-MiniLM-L6-v2: the mean of its token states, at unit length."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer, Truncation

    model = "Xenova/all-MiniLM-L6-v2"  # the ONNX export of the sentence-transformers model
    tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json"))
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=256)
    session = onnxruntime.InferenceSession(hf_hub_download(model, "onnx/model.onnx"))
    compiled = tokenizer.compile()
    tokens = [compiled.encode(text).ids for text in texts]
    lengths = np.array([len(ids) for ids in tokens])
    vectors = np.empty((len(texts), 384), np.float32)
    for length in np.unique(lengths):  # batches of one length need no padding
        rows = np.flatnonzero(lengths == length)
        for batch in np.array_split(rows, 1 + len(rows) * length // 1024):
            ids = np.array([tokens[row] for row in batch], np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            vectors[batch] = session.run(None, inputs)[0].mean(axis=1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def sentences(work: Path) -> dict[str, Matrix]:
    folder = unpack_debian(work, "wordnet-base") / "wordnet"
    glosses, headwords = [], set()
    for part in ("noun", "verb", "adj", "adv"):
        for line in (folder / f"data.{part}").read_text().splitlines():
            if not line.startswith(" "):  # the licence at the top is indented
                fields, gloss = line.split(" | ", 1)
                glosses.append(gloss.strip())
                headwords.add(fields.split()[4].split("(")[0].replace("_", " ").lower())
    chosen = np.random.default_rng(0).choice(sorted(headwords), QUERIES, replace=False)
    return hold_out(embed(glosses)) | {"headwords": embed(chosen.tolist())}


RECIPES: dict[str, tuple[str, Callable[[Path], dict[str, Matrix]]]] = {
    "fashion": ("l2", fashion),
    "sift": ("l2", sift),
    "words": ("cosine", words),
    "sentences": ("cosine", sentences),
}


def prepare(name: str) -> Dataset:
    """Returns one of the four sets."""
    return cached(name, *RECIPES[name])


def cached(name: str, metric: str, recipe: Callable[[Path], dict[str, Matrix]]) -> Dataset:
    """Returns a set, building it first unless the cache holds it."""
    folder = CACHE / name
    if not folder.exists():
        print(f"preparing {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            finished = Path(work) / name
            finished.mkdir()
            for part, matrix in recipe(Path(work)).items():
                np.save(finished / f"{part}.npy", matrix)
            shutil.move(finished, folder)
    return Dataset(name, metric, folder)
