"""Reads many pictures, in order, a few at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

from mnist_express.errors import InputError
from mnist_express.imaging.decode import Source
from mnist_express.model import Model
from mnist_express.reading import Reading

Item = TypeVar("Item")

MOST_THREADS = 4  # reading holds Python's lock for part of its time, so more gain nothing


def read_all(
    model: Model, items: Iterable[Item], source_of: Callable[[Item], Source]
) -> Iterator[tuple[Item, Reading | InputError]]:
    """Yield each item with its reading, or with the reason why it has none."""

    def read(item: Item) -> tuple[Item, Reading | InputError]:
        try:
            return item, model.read(source_of(item))
        except InputError as error:
            return item, error

    threads = min(cpu_count(), MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[tuple[Item, Reading | InputError]]] = deque()
        for item in items:
            waiting.append(pool.submit(read, item))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
