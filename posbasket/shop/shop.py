"""`Shop`, the facade over one shop file and its services.

Services and analyses are imported inside methods, so that `posbasket status` starts without loading NumPy.
"""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import date, time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from posbasket.core.paths import get_default_shop_path
from posbasket.core.periods import ALL_TIME, Period
from posbasket.core.progress import Progress
from posbasket.store import BasketRow, DayTotal, Receipt, Settings, ShopFile, Status

if TYPE_CHECKING:
    from posbasket.core.formats import Formats
    from posbasket.core.sales import Level, Sales
    from posbasket.insights.pairings import Pairings
    from posbasket.insights.suggestions import Suggester, Suggestion
    from posbasket.mining import RuleQuery, Rules
    from posbasket.promotions.context import SalesContext
    from posbasket.promotions.offers import Idea
    from posbasket.shop.backups import BackupService
    from posbasket.shop.end_of_day.service import EndOfDayService
    from posbasket.shop.ideas import IdeaService
    from posbasket.shop.imports import ImportService, ImportSummary
    from posbasket.shop.pairings import PairingService
    from posbasket.shop.products import ProductService
    from posbasket.shop.report import Report
    from posbasket.shop.trials import TrialService

_SUGGESTER_CACHE_KEY = "suggester"


class Shop:
    """An open shop, for one thread at a time. The records that it returns are immutable, and safe in any thread.

    Where a method takes them, `period` selects the baskets, and `level` is "product" or "category". Front ends must
    not use `file`.
    """

    def __init__(self, file: ShopFile) -> None:
        self.file = file
        self._suggester: tuple[Sales, Suggester] | None = None  # with the sales that it was fitted to

    @classmethod
    def open(cls, path: str | Path | None = None, create: bool = True) -> Self:
        """Open the shop file at `path`, by default the one in the user's data directory.

        A missing file is created if `create` is true, and otherwise raises `PosbasketError`.
        """
        return cls(ShopFile.open(Path(path) if path else get_default_shop_path(), create))

    def close(self) -> None:
        self.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception_info: object) -> None:
        self.close()

    @property
    def path(self) -> Path:
        """The shop file's absolute path."""
        return self.file.path

    @property
    def is_demo(self) -> bool:
        return self.file.is_demo

    @property
    def settings(self) -> Settings:
        return self.file.get_settings()

    @property
    def formats(self) -> Formats:
        return self.settings.formats

    @property
    def imports(self) -> ImportService:
        from posbasket.shop.imports import ImportService

        return ImportService(self.file)

    @property
    def products(self) -> ProductService:
        from posbasket.shop.products import ProductService

        return ProductService(self.file)

    @property
    def backups(self) -> BackupService:
        from posbasket.shop.backups import BackupService

        return BackupService(self.file)

    @property
    def end_of_day(self) -> EndOfDayService:
        from posbasket.shop.end_of_day.service import EndOfDayService

        return EndOfDayService(self.file, self.imports)

    @property
    def ideas(self) -> IdeaService:
        from posbasket.shop.ideas import IdeaService

        return IdeaService(self.file, self._pairings, self.trials)

    @property
    def trials(self) -> TrialService:
        from posbasket.shop.trials import TrialService

        return TrialService(self.file)

    @cached_property
    def _pairings(self) -> PairingService:
        from posbasket.shop.pairings import PairingService

        return PairingService(self.file)

    def get_revision(self) -> str:
        """Return a token that changes whenever any process changes the sales or the products."""
        return self.file.get_revision()

    def transaction(self) -> AbstractContextManager[None]:
        """Return a context manager that commits all changes made inside it, or none of them if it raises."""
        return self.file.write_transaction()

    def update_settings(self, **changes: Any) -> None:
        """Set fields of `Settings` from values or text. None or "" restores a field's default."""
        self.file.update_settings(**changes)

    def import_files(self, paths: Sequence[str | Path], **options: Any) -> ImportSummary:
        """Import till exports atomically. `options` are the keyword arguments of `ImportService.import_files`."""
        return self.imports.import_files(paths, **options)

    def get_status(self) -> Status:
        return self.file.get_status()

    def list_baskets(self) -> list[BasketRow]:
        """Return all baskets in time order."""
        return self.file.list_baskets()

    def get_day_totals(self) -> list[DayTotal]:
        """Return the totals of each trading day that has receipts, in date order."""
        return self.file.get_day_totals()

    def get_receipts(self, receipt_ids: Iterable[int]) -> list[Receipt]:
        """Return receipts in the order of `receipt_ids`, which come from `Sales.receipt_id`."""
        return self.file.get_receipts(receipt_ids)

    def get_sales(self, period: Period = ALL_TIME, level: Level = "product") -> Sales:
        return self.file.get_sales(period, level)

    def build_promotion_context(self, period: Period = ALL_TIME, level: Level = "product") -> SalesContext:
        """Return the sales, default margin and past offer days from which ideas and trials are computed."""
        return self.trials.build_sales_context(period, level)

    def rules(
        self,
        query: RuleQuery | None = None,
        period: Period = ALL_TIME,
        level: Level = "product",
        progress: Progress | None = None,
    ) -> Rules:
        """Mine association rules from the shop's baskets."""
        from posbasket.mining import RuleQuery, mine_rules

        return mine_rules(self.get_sales(period, level).baskets, query or RuleQuery(), progress)

    def get_pairings(
        self, period: Period = ALL_TIME, level: Level = "product", progress: Progress | None = None
    ) -> Pairings:
        """Return the statistically significant pairings."""
        return self._pairings.get_pairings(period, level, progress)

    def get_ideas(
        self, period: Period = ALL_TIME, level: Level = "product", progress: Progress | None = None
    ) -> list[Idea]:
        """Return the promotion ideas, best first."""
        return self.ideas.list_ideas(period, level, progress)

    def build_report(
        self, period: Period = ALL_TIME, level: Level = "product", progress: Progress | None = None
    ) -> Report:
        """Collect the data of the promotion report. Raises `PosbasketError` if `period` has no sales."""
        from posbasket.shop.report import build_report

        return build_report(self.file, self._pairings, self.ideas, self.trials, period, level, progress)

    def read_cached_suggester(self) -> bytes | None:
        """Return the serialised suggestion model, which may have been fitted to an earlier revision, or None."""
        return self.file.read_cache(_SUGGESTER_CACHE_KEY)

    def cache_suggester(self, suggester: Suggester) -> None:
        """Save `suggester` in the shop file, if it differs from the model that it was loaded from."""
        if suggester.has_changed:
            self.file.write_cache(_SUGGESTER_CACHE_KEY, suggester.to_bytes())

    def get_suggester(self, progress: Progress | None = None) -> Suggester:
        """Return the suggestion model for the current sales, updating the cached model if they have changed."""
        from posbasket.insights.suggestions import Suggester

        sales = self.get_sales()
        if self._suggester is None or self._suggester[0] is not sales:
            self._suggester = sales, Suggester.fit(sales, self.read_cached_suggester(), progress)
            self.cache_suggester(self._suggester[1])
        return self._suggester[1]

    def suggest(
        self, cart: Sequence[str], at: date | time | None = None, top: int = 3, by_margin: bool = False
    ) -> list[Suggestion]:
        """Return the `top` most probable additions to `cart`, a list of product names or codes.

        `at` is the date or time of the sale. With `by_margin`, the suggestions are ranked by expected margin.
        """
        if by_margin:
            return self.get_suggester().suggest(cart, at, top, True, float(self.settings.default_margin))
        return self.get_suggester().suggest(cart, at, top)
