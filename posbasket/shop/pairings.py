"""A shop's pairings, cached in memory."""

from posbasket.core.periods import Period
from posbasket.core.progress import Progress
from posbasket.core.sales import Level
from posbasket.insights.pairings import Pairings, find_pairings
from posbasket.store import ShopFile
from posbasket.store.database.cache import MemoryCache


class PairingService:
    def __init__(self, shop_file: ShopFile) -> None:
        self._shop_file = shop_file
        self._cache = MemoryCache[Pairings]()

    def get_pairings(self, period: Period, level: Level, progress: Progress | None = None) -> Pairings:
        """Return the pairings. Each level's result is cached until the revision or the requested `period` changes."""
        return self._cache.get_or_compute(
            self._shop_file.compute_fingerprint(period),
            level,
            lambda: find_pairings(self._shop_file.get_sales(period, level), progress),
        )
