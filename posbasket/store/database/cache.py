"""Caches of computed results, in the shop file or in memory. A result is valid while its fingerprint is unchanged."""

import hashlib
from collections.abc import Callable, Hashable

from posbasket import __version__
from posbasket.core.serialization import to_json
from posbasket.store.database.connection import Connection

# Results are stored as JSON by field name. Increment this when renaming a field of a cached record, such as `Idea`.
CACHE_FORMAT_VERSION = 2


def compute_fingerprint(connection: Connection, inputs: object) -> bytes:
    """Hash everything that a result depends on: the release, the shop's revision, and `repr(inputs)`."""
    dependencies = __version__, CACHE_FORMAT_VERSION, connection.get_revision(), inputs
    return hashlib.sha256(repr(dependencies).encode()).digest()


def read_or_compute[Result](
    connection: Connection, key: str, inputs: object, compute: Callable[[], Result], parse: Callable[[bytes], Result]
) -> Result:
    """Return the result that the shop file caches under `key`, or call `compute` and cache what it returns.

    `inputs` is whatever the result depends on besides the sales and products. `parse` is the inverse of `to_json`.
    This function holds no lock while `compute` runs.
    """
    with connection.read_transaction():
        fingerprint = compute_fingerprint(connection, inputs)
        cached = connection.read_cache(key) or b""
    if cached.startswith(fingerprint):
        return parse(cached.removeprefix(fingerprint))
    result = compute()
    connection.write_cache(key, fingerprint + to_json(result).encode())
    return result


class MemoryCache[Result]:
    """In-memory results that share one fingerprint. A request with another fingerprint evicts them all."""

    def __init__(self) -> None:
        self._fingerprint = b""
        self._results: dict[Hashable, Result] = {}

    def get_or_compute(self, fingerprint: bytes, key: Hashable, compute: Callable[[], Result]) -> Result:
        if fingerprint != self._fingerprint:
            self._fingerprint, self._results = fingerprint, {}
        if key not in self._results:
            self._results[key] = compute()
        return self._results[key]
