"""The open shop and its analysis results. Pages read state from `Session` and submit changes through it.

Analysis modules are imported on the worker threads, so that the window paints before NumPy is loaded.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from posbasket.core.errors import Cancelled
from posbasket.core.i18n import _
from posbasket.core.paths import get_default_shop_path
from posbasket.core.progress import Progress
from posbasket.ui.tasks import TaskRunner, WorkerQueue

if TYPE_CHECKING:
    from posbasket.core.formats import Formats
    from posbasket.core.sales import Level, Sales
    from posbasket.insights.pairings import Pairings
    from posbasket.insights.suggestions import Suggester
    from posbasket.promotions.offers import Idea
    from posbasket.promotions.trials.sequential_test import Verdict
    from posbasket.shop import Shop
    from posbasket.shop.backups import BackupResult
    from posbasket.shop.overview import Overview

type FailureCallback = Callable[[Exception], object]
# Tasks with this key prefix depend on one revision of the sales, and are discarded when the revision changes.
SALES_KEY_PREFIX = "sales/"
STAGE_KEY_PREFIX = SALES_KEY_PREFIX + "stage/"  # the stages of `Session.refresh_analysis`
TRAINING_TASK_KEY = SALES_KEY_PREFIX + "model"


@dataclass(frozen=True, eq=False)
class PromotionResults:
    ideas: Sequence[Idea]
    empty_reason: str  # user-facing explanation if `ideas` is empty, else ""
    dismissed_count: int
    verdicts: Sequence[Verdict]


class Session(QObject):
    """Owns the open shop, runs its analysis in the background and holds the results. Use it on the GUI thread only.

    `sales`, `promotions`, `pairings` and `suggester` are None until computed, and are reset to None as soon as the
    sales change, so they are never stale. `overview` is None while no shop is open, and otherwise keeps its previous
    value until the next one is loaded.
    """

    changed = Signal()  # a result or `is_stopped` changed
    about_to_close = Signal()  # the last opportunity to submit an edit to the current shop
    shop_switched = Signal()  # `open_shop` was called; the new shop may not be open yet
    warning_raised = Signal(str)  # text for the warning banner; "" hides the banner

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.task_runner = TaskRunner(self)
        self.overview: Overview | None = None
        self.revision_token = object()  # replaced as soon as the sales change, before any result is recomputed
        self.sales: Sales | None = None  # keeps its identity until the sales change
        self.promotions: PromotionResults | None = None
        self.pairings: Pairings | None = None
        self.suggester: Suggester | None = None
        self.is_stopped = False  # the analysis was cancelled or failed, and `refresh_analysis` restarts it
        self._shop: Shop | None = None  # accessed only on WorkerQueue.SHOP
        self._shop_token = object()  # replaced by `open_shop`, to detect results for an earlier shop
        self._last_open_arguments: tuple[Path | None, bool, bool] = None, False, False
        self._revision = ""
        self._is_training_started = False

    @property
    def formats(self) -> Formats:
        assert self.overview
        return self.overview.formats

    @property
    def pending_text(self) -> str:
        """The placeholder text for a result that is None."""
        return _("The analysis was stopped. Press Carry on, on the left.") if self.is_stopped else _("Working it out…")

    def open_shop(
        self,
        path: Path | None,
        demo: bool = False,
        create: bool = False,
        before_open: Callable[[], object] | None = None,
    ) -> None:
        """Close the current shop, then open and analyse another in the background.

        Opens the demo shop if `demo` is set, else `path`, or the default shop if `path` is None. A missing file is
        created only if `create` is set or it is the default shop: any other may be on a disconnected drive, and must
        not be replaced by an empty one. `before_open` runs on the worker while no shop is open.
        """

        def open_on_worker(progress: Progress) -> None:
            from posbasket.shop import Shop

            self._release_shop()
            if before_open:
                before_open()
            if demo:
                from posbasket.shop.demo import open_demo_shop

                self._shop = open_demo_shop(progress)
            else:
                self._shop = Shop.open(path, create or path in (None, get_default_shop_path()))

        self.about_to_close.emit()
        self.task_runner.discard_tasks("")
        self._shop_token, self._last_open_arguments = object(), (path, demo, create)
        self.overview, self.is_stopped = None, False
        self._invalidate_results("")
        self.task_runner.start_task(
            WorkerQueue.SHOP,
            open_on_worker,
            lambda _result: None,
            label=_("Opening the shop"),
            on_failure=self._stop_analysis,
        )
        self.shop_switched.emit()
        self.refresh_analysis()

    def reopen_shop(self) -> None:
        """Repeat the last `open_shop` call, without its `before_open`."""
        self.open_shop(*self._last_open_arguments)

    def close(self) -> None:
        """Wait for pending edits, stop the workers and close the shop."""
        self.about_to_close.emit()
        self.task_runner.close()
        self._release_shop()

    def run_query[Result](
        self,
        operation: Callable[[Shop, Progress], Result],
        on_success: Callable[[Result], object],
        *,
        label: str = "",
        key: str = "",
        on_failure: FailureCallback | None = None,
    ) -> None:
        """Run `operation` on the open shop on `WorkerQueue.SHOP`, without invalidating the analysis.

        The other parameters are those of `TaskRunner.start_task`. If another shop is opened in the meantime, the result
        is ignored and an error goes to `TaskRunner.report_error` instead of `on_failure`. If no shop is open, the task
        fails with `Cancelled`.
        """
        shop_token = self._shop_token

        def run_on_worker(progress: Progress) -> Result:
            if self._shop is None:
                raise Cancelled
            return operation(self._shop, progress)

        def handle_success(result: Result) -> None:
            if shop_token is self._shop_token:
                on_success(result)

        def handle_failure(error: Exception) -> None:
            if on_failure and shop_token is self._shop_token:
                on_failure(error)
            else:
                self.task_runner.report_error(error)

        self.task_runner.start_task(
            WorkerQueue.SHOP, run_on_worker, handle_success, label=label, key=key, on_failure=handle_failure
        )

    def run_mutation[Result](
        self,
        operation: Callable[[Shop, Progress], Result],
        on_success: Callable[[Result], object] = lambda _result: None,
        *,
        label: str = "",
        on_failure: FailureCallback | None = None,
    ) -> None:
        """Run an `operation` that modifies the shop, ahead of any pending analysis, then restart the analysis.

        The parameters are those of `run_query`. Without a `label` the task cannot be cancelled, and completes even if
        the window is closed.
        """

        def handle_success(outcome: tuple[Result, str]) -> None:
            result, revision = outcome
            self._invalidate_results(revision)
            self.refresh_analysis()
            on_success(result)

        def handle_failure(error: Exception) -> None:
            self.refresh_analysis()
            (on_failure or self.task_runner.report_error)(error)

        self.task_runner.discard_tasks(STAGE_KEY_PREFIX)
        self.run_query(
            lambda shop, progress: (operation(shop, progress), shop.get_revision()),
            handle_success,
            label=label,
            on_failure=handle_failure,
        )

    def apply_edit(self, operation: Callable[[Shop], object]) -> None:
        """Run a short `operation` through `run_mutation`, with no progress display and no callback."""
        self.run_mutation(lambda shop, _progress: operation(shop))

    def change_settings(self, **changes: object) -> None:
        """Save `changes`, keyed by `Settings` field name, in the background."""
        self.apply_edit(lambda shop: shop.update_settings(**changes))

    def refresh_analysis(self) -> None:
        """Queue the analysis stages, fastest first. `changed` is emitted as each one completes."""
        self.is_stopped = False
        self.changed.emit()  # first, so that the current page's queries are queued ahead of the stages
        self._start_stage("overview", _("Reading the sales"), _load_overview, self._set_overview)
        self._start_stage("ideas", _("Looking for ideas"), load_promotions, self._set_promotions)
        self._start_stage("pairings", _("Looking for pairings"), _load_pairings, self._set_pairings)

    def check_external_changes(self) -> None:
        """Restart the analysis if another process, such as the command line, has changed the sales."""

        def compare_revision(revision: str) -> None:
            if revision != self._revision:
                self._invalidate_results(revision)
                self.refresh_analysis()

        if self.overview:
            self.run_query(
                lambda shop, _progress: shop.get_revision(),
                compare_revision,
                key="external",
                on_failure=lambda _error: None,
            )

    def start_backup(self) -> None:
        """Queue the daily backup behind the analysis, so that results are displayed first. Skips the demo shop."""

        def on_success(result: BackupResult | None) -> None:
            if result and result.warning:
                self.warning_raised.emit(result.warning)

        self.run_query(
            lambda shop, progress: None if shop.is_demo else shop.backups.create_daily_backup(progress), on_success
        )

    def _start_stage[Result](
        self,
        name: str,
        label: str,
        operation: Callable[[Shop, Progress], Result],
        store_result: Callable[[Result], None],
    ) -> None:
        def on_success(result: Result) -> None:
            store_result(result)
            self.changed.emit()

        self.run_query(operation, on_success, label=label, key=STAGE_KEY_PREFIX + name, on_failure=self._stop_analysis)

    def _stop_analysis(self, error: Exception) -> None:
        self.task_runner.discard_tasks(STAGE_KEY_PREFIX)
        self.is_stopped = True
        self.changed.emit()
        self.task_runner.report_error(error)

    def _invalidate_results(self, revision: str) -> None:
        """If `revision` is not the current one, adopt it and discard all results and tasks that depend on the sales."""
        if revision != self._revision:
            self.task_runner.discard_tasks(SALES_KEY_PREFIX)
            self._revision, self._is_training_started, self.revision_token = revision, False, object()
            self.sales = self.promotions = self.pairings = self.suggester = None

    def _set_overview(self, overview: Overview) -> None:
        has_external_change = self._revision not in ("", overview.revision)
        self.overview = overview
        if has_external_change:
            self._invalidate_results(overview.revision)
            self.refresh_analysis()
        self._revision = overview.revision
        if self.sales is None:
            self.sales = overview.sales

    def _set_promotions(self, promotions: PromotionResults) -> None:
        self.promotions = promotions

    def _set_pairings(self, pairings: Pairings) -> None:
        self.pairings = pairings
        if not self._is_training_started:
            self._is_training_started = True
            self.run_query(
                lambda shop, _progress: shop.read_cached_suggester(), self._train_suggester, key=TRAINING_TASK_KEY
            )

    def _train_suggester(self, cached_model: bytes | None) -> None:
        """Fit the suggester on `WorkerQueue.TRAINING`, reusing the serialised `cached_model`, and cache the result."""
        assert self.overview
        sales = self.overview.sales

        def fit_suggester(progress: Progress) -> Suggester:
            from posbasket.insights.suggestions import Suggester

            return Suggester.fit(sales, cached_model, progress)

        def on_success(suggester: Suggester) -> None:
            self.suggester = suggester
            self.run_query(lambda shop, _progress: shop.cache_suggester(suggester), lambda _result: None)
            self.changed.emit()

        def on_failure(error: Exception) -> None:
            self._is_training_started = False
            self._stop_analysis(error)

        label = _("Learning what goes together")
        self.task_runner.start_task(
            WorkerQueue.TRAINING, fit_suggester, on_success, label=label, key=TRAINING_TASK_KEY, on_failure=on_failure
        )

    def _release_shop(self) -> None:
        shop, self._shop = self._shop, None
        if shop:
            shop.close()


def _load_overview(shop: Shop, _progress: Progress) -> Overview:
    # Preloaded on the worker, because TodayPage would otherwise import it on the GUI thread.
    import posbasket.shop.end_of_day.service  # noqa: F401
    from posbasket.shop.overview import Overview

    return Overview.from_shop(shop)


def load_promotions(shop: Shop, progress: Progress, level: Level = "product") -> PromotionResults:
    """Return the ideas at `level` and the trial verdicts. Must run on `WorkerQueue.SHOP`."""
    ideas = shop.get_ideas(level=level, progress=progress)
    empty_reason = "" if ideas else shop.ideas.explain_no_ideas(level=level)
    return PromotionResults(ideas, empty_reason, shop.ideas.count_dismissed(), shop.trials.list_verdicts())


def _load_pairings(shop: Shop, progress: Progress) -> Pairings:
    return shop.get_pairings(progress=progress)
