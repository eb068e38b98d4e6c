"""Overlapping the reading of one chunk with the work on the one before."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor


def ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each fetched in another thread while the caller has the last. None may be None."""

    def fetch() -> Item | None:
        return next(items, None)

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(fetch)
        while (item := coming.result()) is not None:
            coming = pool.submit(fetch)
            yield item
