"""scikit-learn on one thread, which is quicker on fits this small and gives the same sums on any machine."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any, cast

from mcugen.errors import optional


def one_thread(model: str) -> AbstractContextManager[Any]:
    optional("sklearn", "sklearn", f"--model {model}")  # first: the limit reaches only loaded libraries
    return cast(AbstractContextManager[Any], _thread_pools().limit(limits=1))


@cache
def _thread_pools() -> Any:
    """Finding them takes longer than a small fit."""
    return optional("threadpoolctl", "sklearn", "scikit-learn").ThreadpoolController()
