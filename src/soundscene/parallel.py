"""The one way that work is spread over cores, or over a Dask cluster."""

import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack

import scipy.linalg  # noqa: F401  (SciPy's own BLAS can be limited only once it is loaded)
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm
lazy from distributed import Client

from soundscene.errors import InputError

_thread = threading.local()
_scheduler: str | None = None


def use_scheduler(address: str | None) -> None:
    """Extract features on the Dask cluster at `address` from now on; `None` for this machine.

    Workers need soundscene installed, and must see the audio at the same paths.
    """
    global _scheduler
    _scheduler = address


def map_jobs[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    n_jobs: int = -1,
    description: str | None = None,
    cluster: bool = False,
) -> list[Result]:
    """Return `function(item)` for each item, in order.

    Jobs run in threads with one BLAS thread each, so cores are not oversubscribed and results do
    not depend on `n_jobs`. A call made from inside a job runs serially. Work with a `description`
    shows its progress after two seconds. With `cluster`, it goes to the scheduler if one is set.
    """
    items = list(items)
    if getattr(_thread, "in_job", False):
        return [function(item) for item in items]
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        if cluster and _scheduler:
            _join_cluster(stack, _scheduler)
            n_jobs = -1
        pool = Parallel(n_jobs=n_jobs, prefer="threads", return_as="generator")
        results = pool(delayed(_run)(function, item) for item in items)
        if description:
            results = tqdm(results, description, len(items), delay=2, mininterval=1, leave=False)
        return list(results)


def _run[Item, Result](function: Callable[[Item], Result], item: Item) -> Result:
    _thread.in_job = True
    try:
        return function(item)
    finally:
        _thread.in_job = False


def _join_cluster(stack: ExitStack, address: str) -> None:
    try:
        stack.enter_context(Client(address, timeout=10))
    except ImportError as error:
        raise InputError("`scheduler` needs Dask. Install soundscene's `cluster` extra.") from error
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler` "
            "and give the address that it prints, or leave `scheduler` unset."
        ) from error
    stack.enter_context(parallel_config(backend="dask"))
