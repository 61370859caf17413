"""scikit-learn's conventions, in flymem's terms."""

import numbers

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils import check_random_state

from .._go import checked_seed

RandomState = int | np.random.RandomState | None


def seed(random_state: RandomState) -> int:
    if isinstance(random_state, numbers.Integral):
        return checked_seed(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def threads(n_jobs: int | None) -> int | None:
    return None if n_jobs is None else int(effective_n_jobs(n_jobs))
