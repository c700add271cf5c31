"""Background services that Settings enables: automatic imports and the till link."""

from datetime import datetime, time, timedelta
from typing import TYPE_CHECKING

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.ui.end_of_day import EndOfDayController
from posbasket.ui.session import Session

if TYPE_CHECKING:
    from posbasket.till_link import TillLink

# Polling is needed because QFileSystemWatcher misses network directories, subdirectories and overwritten files.
POLL_INTERVAL_MS = 60_000
DEBOUNCE_MS = 1_000  # delay between the last directory change and the poll


class ImportScheduler(QObject):
    """Runs End of day unattended when the export directory changes, or daily at the `auto_time` setting."""

    def __init__(self, session: Session, end_of_day: EndOfDayController) -> None:
        super().__init__(session)
        self._session, self._end_of_day = session, end_of_day
        self._configuration: tuple[str, time | None] = "", None  # watched directory and daily run time
        self.next_run_at: datetime | None = None
        self._watcher = QFileSystemWatcher(self)
        self._poll_timer = QTimer(self, interval=POLL_INTERVAL_MS)
        self._debounce_timer = QTimer(self, singleShot=True, interval=DEBOUNCE_MS)
        self._watcher.directoryChanged.connect(lambda: self._debounce_timer.start())
        self._poll_timer.timeout.connect(self.poll_exports)
        self._debounce_timer.timeout.connect(self.poll_exports)
        session.changed.connect(self._apply_settings)

    def poll_exports(self) -> None:
        """Start an unattended import if a directory is watched, the daily run is due or the last run needs a retry.

        While any task is pending, the poll is deferred by `DEBOUNCE_MS`.
        """
        watched_directory, run_time = self._configuration
        is_due = self.next_run_at is not None and datetime.now() >= self.next_run_at
        last_result = self._end_of_day.last_result
        if not (watched_directory or is_due or (last_result and last_result.should_retry)):
            return
        if self._session.task_runner.pending_tasks:
            self._debounce_timer.start()
            return
        if is_due:
            self.next_run_at = _compute_next_run(run_time)
        self._end_of_day.run_unattended()

    def _apply_settings(self) -> None:
        overview = self._session.overview
        configuration: tuple[str, time | None] = "", None
        if overview and not overview.is_demo and (settings := overview.settings).export_folder:
            configuration = str(settings.export_folder) if settings.auto_import else "", settings.auto_time
        if configuration == self._configuration:
            return
        watched_directory, run_time = self._configuration = configuration
        self.next_run_at = _compute_next_run(run_time)
        for directory in self._watcher.directories():
            self._watcher.removePath(directory)
        if watched_directory:
            self._watcher.addPath(watched_directory)
            self._debounce_timer.start()
        if watched_directory or run_time is not None:
            self._poll_timer.start()
        else:
            self._poll_timer.stop()


def _compute_next_run(run_time: time | None) -> datetime | None:
    """Return the next future occurrence of `run_time` in local time, or None if it is None."""
    if run_time is None:
        return None
    run_today = datetime.combine(datetime.now().date(), run_time)
    return run_today if run_today > datetime.now() else run_today + timedelta(1)


class TillLinkController(QObject):
    """Starts and stops the till link to match the settings.

    The link keeps serving the previous suggestion model while the next one is trained.
    """

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._configuration: tuple[int, str] | None = None  # port and token; None if disabled
        self.link: TillLink | None = None
        session.about_to_close.connect(self.stop_link)
        session.changed.connect(self._apply_settings)

    def stop_link(self) -> None:
        if self.link:
            self.link.stop()
        self.link = None

    def _apply_settings(self) -> None:
        settings = self._session.overview.settings if self._session.overview else None
        configuration = (settings.till_link_port, settings.till_link_token) if settings and settings.till_link else None
        if configuration != self._configuration:
            self._configuration = configuration
            self.stop_link()
            if configuration:
                self._start_link(*configuration)
        if self.link and settings and self._session.suggester:
            self.link.set_suggester(self._session.suggester, settings.default_margin)

    def _start_link(self, port: int, token: str) -> None:
        from posbasket.till_link import TillLink

        link = TillLink(port, token)
        try:
            link.start()
        except PosbasketError as error:
            self._session.warning_raised.emit(_("The till link is not running. {why}").format(why=error))
        else:
            self.link = link
