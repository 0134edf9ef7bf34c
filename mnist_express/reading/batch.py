"""Reads many pictures, in order, a few at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from joblib import cpu_count

from mnist_express.errors import InputError
from mnist_express.reading.pictures.decode import Picture, Source, decode, pages_of
from mnist_express.reading.reader import Reader
from mnist_express.reading.result import Reading

MOST_THREADS = 4  # reading holds the GIL for part of its time, so more gain nothing


class PageRead[Item](NamedTuple):
    item: Item
    page: int  # from 1
    pages: int
    result: Reading | InputError

    def title(self, name: str) -> str:
        """What to call this page of the file `name`."""
        return name if self.pages == 1 else f"{name}, page {self.page}"


def read_all[Item](
    model: Reader, items: Iterable[Item], source_of: Callable[[Item], Source]
) -> Iterator[tuple[Item, Reading | InputError]]:
    """Yield each item of one page with its reading, or with the reason why it has none."""

    def read(item: Item) -> tuple[Item, Reading | InputError]:
        return item, _attempt(model, lambda: decode(source_of(item)), 1)

    return _in_order(partial(read, item) for item in items)


def read_all_pages[Item](
    model: Reader, items: Iterable[Item], source_of: Callable[[Item], Source]
) -> Iterator[PageRead[Item]]:
    """Yield every page of each item. A damaged page does not stop the others."""

    def read(item: Item, number: int, pages: list[Callable[[], Picture]]) -> PageRead[Item]:
        return PageRead(item, number, len(pages), _attempt(model, pages[number - 1], number))

    def tasks() -> Iterator[Callable[[], PageRead[Item]]]:
        for item in items:
            try:
                pages = pages_of(source_of(item))
            except InputError as error:
                yield partial(PageRead, item, 1, 1, error)
            else:
                yield from (partial(read, item, n + 1, pages) for n in range(len(pages)))

    return _in_order(tasks())


def _attempt(model: Reader, picture: Callable[[], Picture], page: int) -> Reading | InputError:
    try:
        return model.read_picture(picture(), page)
    except InputError as error:
        return error


def _in_order[Result](tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
    """Run tasks on a thread pool, a bounded number ahead, and yield their results in order."""
    threads = min(cpu_count(), MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[Result]] = deque()
        for task in tasks:
            waiting.append(pool.submit(task))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
