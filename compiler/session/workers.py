"""Distributes batches of tasks over processes. Results are ordered, so they do not depend on the worker count."""

import gc
import os
import signal
import sys
import threading
import zlib
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from .cache import MIN_PARALLEL_KEY_COUNT, BatchFunction, EntryPreparer
from .forks import can_fork, compute_in_fork, has_single_thread
from .queries import QueryEngine, TaskResult
from .serialization import CacheEntry, decode_value, encode_value

if TYPE_CHECKING:
    from multiprocessing.context import ForkContext, SpawnContext
    from multiprocessing.process import BaseProcess

T = TypeVar("T")
MAX_BATCH_SIZE = 500
EFFICIENT_BATCH_SIZE = 75
"""Each batch of files starts a formatter, which takes as long as compiling 15 small files."""
MAX_DEFAULT_WORKER_COUNT = 16
MIN_PREPARED_ENTRY_COUNT = 500
"""Preparing fewer cached entries takes too little time to be worth a fork for the missing ones."""
_SAFE_PATH_VARIABLE = "PYTHONSAFEPATH"
ProgressCallback = Callable[[int, int], None]
"""Takes the number of completed tasks and the total number."""


class TaskContext(Protocol):
    """The first argument of a `BatchFunction`."""

    @property
    def queries(self) -> QueryEngine: ...


_worker_context: TaskContext
_is_worker_process = False
_background_processes: "list[BaseProcess]" = []


class WorkerPool(NamedTuple):
    context: TaskContext
    create_context: Callable[[], TaskContext]
    """A picklable factory, for a worker process that cannot inherit `context` through a fork."""
    worker_count: int | None
    report_progress: ProgressCallback | None
    idle_tasks: list[Callable[[], None]]
    """Each runs at most once, while this process waits for workers. They prepare a later stage, and are optional."""

    def run_batches(
        self,
        batch: BatchFunction,
        keys: Sequence[str],
        parallel_from: int = MIN_PARALLEL_KEY_COUNT,
        prepare_entries: EntryPreparer | None = None,
        cached_entries: Sequence[CacheEntry] = (),
    ) -> list[CacheEntry]:
        """Run `batch` over `keys`, in worker processes if there are at least `parallel_from` keys.

        While it waits for other processes, this one calls `prepare_entries` on `cached_entries` and on the results.
        """

        def run_idle_tasks() -> None:
            while self.idle_tasks:
                self.idle_tasks.pop()()
            if prepare_entries:
                prepare_entries(cached_entries)

        worker_count = self.get_worker_count() if len(keys) >= parallel_from else 1
        if worker_count > 1 and len(keys) > 2:
            return self._run_in_workers(batch, keys, run_idle_tasks, prepare_entries)
        if prepare_entries and len(cached_entries) >= MIN_PREPARED_ENTRY_COUNT and self.has_idle_core():
            compute_entries = partial(_compute_entries, self.context, batch, keys)
            with self.compute_in_background(compute_entries, list[CacheEntry], is_slow=True) as get_result:
                run_idle_tasks()
                return self.context.queries.merge_result(get_result())
        entries: list[CacheEntry] = []
        for chunk in _split_keys(keys, 1):
            entries += _compute_entries(self.context, batch, chunk)
            if self.report_progress:
                self.report_progress(len(entries), len(keys))
        return entries

    def get_worker_count(self) -> int:
        if _is_worker_process:
            return 1
        return self.worker_count or _get_default_worker_count()

    def _run_in_workers(
        self,
        batch: BatchFunction,
        keys: Sequence[str],
        run_idle_tasks: Callable[[], None],
        prepare_entries: EntryPreparer | None,
    ) -> list[CacheEntry]:
        from concurrent.futures import ProcessPoolExecutor  # Slow to import, and a small build does not need it.

        # Expensive keys are often adjacent, such as the instances of a blueprint. Scatter them over the chunks.
        scheduled_keys = sorted(keys, key=lambda key: zlib.crc32(key.encode(errors="replace")))
        # Run the first key here, so that its libraries and templates are loaded once, before any fork.
        entries = _compute_entries(self.context, batch, scheduled_keys[:1])
        chunks = _split_keys(scheduled_keys[1:], self.get_worker_count())
        with _open_process_context() as process_context:
            executor = ProcessPoolExecutor(
                min(self.get_worker_count(), len(chunks)),
                process_context,
                _initialize_worker,
                (self.context if process_context.get_start_method() == "fork" else None, self.create_context),
            )
            try:
                results = executor.map(_run_worker_batch, [batch] * len(chunks), chunks)
                run_idle_tasks()
                for encoded_entries in results:
                    chunk_entries = decode_value(encoded_entries, list[CacheEntry])
                    entries += chunk_entries
                    if self.report_progress:
                        self.report_progress(len(entries), len(keys))
                    if prepare_entries:
                        prepare_entries(chunk_entries)
            finally:
                executor.shutdown(cancel_futures=True)
        entries_by_key = dict(zip(scheduled_keys, entries, strict=True))
        return [entries_by_key[key] for key in keys]

    @contextmanager
    def compute_in_background(
        self, task: Callable[[], T], value_type: type[T], *, is_slow: bool
    ) -> Generator[Callable[[], TaskResult[T]]]:
        """Yield a function that returns the result of `task`, which the block must call once.

        If `task` is slow and a core is free, a fork computes it while the block runs, and its side effects are lost.
        """
        compute_result = partial(self.context.queries.run_isolated, task)
        if not is_slow or not self.has_idle_core():
            yield compute_result
            return

        def encode_result() -> bytes:
            _mark_as_worker_process()
            return encode_value(CacheEntry.from_result(compute_result()))

        with compute_in_fork(encode_result) as receive_content:

            def receive_result() -> TaskResult[T]:
                content = receive_content()
                if content is None:  # The fork was killed, or raised an exception that is now raised here.
                    return compute_result()
                return decode_value(content, CacheEntry).to_result(value_type)

            yield receive_result

    def has_idle_core(self) -> bool:
        """Return whether a fork would run beside this process."""
        return self.get_worker_count() > 1 and has_single_thread() and not _background_processes


@contextmanager
def run_in_background(tasks: Sequence[Callable[[], object]]) -> Generator[None]:
    """Run each of `tasks` in a worker process while the block runs, then wait for them. Results are discarded.

    Unless `can_fork` is true, the tasks must be picklable.
    """
    with _open_process_context() as context:
        processes = [context.Process(target=_run_background_task, args=(task,)) for task in tasks]
        _background_processes.extend(processes)
        try:
            for process in processes:
                process.start()
            yield
            for process in processes:
                process.join()
        finally:
            for process in processes:
                _background_processes.remove(process)
                if process.is_alive():
                    process.terminate()


@contextmanager
def _open_process_context() -> "Generator[ForkContext | SpawnContext]":
    """Yield the context in which to start worker processes."""
    import multiprocessing  # Slow to import.

    if can_fork():
        yield multiprocessing.get_context("fork")
        return
    # A spawned process starts as `python -c`, which would import a project's `signal.py` from the working directory.
    was_set = _SAFE_PATH_VARIABLE in os.environ
    os.environ[_SAFE_PATH_VARIABLE] = "1"
    try:
        yield multiprocessing.get_context("spawn")
    finally:
        if not was_set:
            os.environ.pop(_SAFE_PATH_VARIABLE, None)


def _run_background_task(task: Callable[[], object]) -> None:
    _prepare_worker_process()
    _ = task()
    os._exit(0)  # Freeing the objects of the result would delay the parent.


def _get_default_worker_count() -> int:
    cpu_count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(MAX_DEFAULT_WORKER_COUNT, cpu_count or 1)


def _split_keys(keys: Sequence[str], worker_count: int) -> list[Sequence[str]]:
    """Split `keys` into chunks of decreasing size, so that the workers finish together."""
    keys_per_worker = len(keys) // worker_count
    # `EFFICIENT_BATCH_SIZE`, clamped to between a 16th and a quarter of `keys_per_worker`.
    min_size = max(keys_per_worker // 16, min(keys_per_worker // 4, EFFICIENT_BATCH_SIZE), 1)
    chunks: list[Sequence[str]] = []
    start_index = 0
    while start_index < len(keys):
        size = len(keys)
        if worker_count > 1:
            size = max((len(keys) - start_index) // (2 * worker_count), min_size)
        end_index = start_index + min(size, MAX_BATCH_SIZE)
        chunks.append(keys[start_index:end_index])
        start_index = end_index
    return chunks


def _initialize_worker(inherited_context: TaskContext | None, create_context: Callable[[], TaskContext]) -> None:
    global _worker_context
    _prepare_worker_process()
    _worker_context = inherited_context or create_context()


def _mark_as_worker_process() -> None:
    global _is_worker_process
    _is_worker_process = True
    gc.disable()
    gc.freeze()  # Scanning the inherited objects would copy their memory pages.


def _prepare_worker_process() -> None:
    _mark_as_worker_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Terminate this worker when its parent exits. A parent that is killed by a signal cannot shut the pool down."""
    import multiprocessing  # Slow to import, and only a worker process needs it.

    parent = multiprocessing.parent_process()
    assert parent is not None, "only a worker process calls this"
    parent.join()
    os._exit(1)


def _run_worker_batch(batch: BatchFunction, keys: Sequence[str]) -> bytes:
    encoded_entries = encode_value(_compute_entries(_worker_context, batch, keys))
    if len(keys) == MAX_BATCH_SIZE:
        # Templates and syntax trees leave reference cycles, which would accumulate over a large project.
        gc.collect(0)
    return encoded_entries


def _compute_entries(context: TaskContext, batch: BatchFunction, keys: Sequence[str]) -> list[CacheEntry]:
    return [CacheEntry.from_result(result) for result in batch(context, keys)]
