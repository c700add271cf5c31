"""The viewer for the owner's manual: the pages directly in resources/manual, without its subdirectories."""

from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QTextBrowser, QWidget

from posbasket.core.i18n import _
from posbasket.core.paths import RESOURCES_DIRECTORY
from posbasket.ui.dialogs.base import Dialog
from posbasket.ui.widgets.factories import create_button, set_accessible_name

MANUAL_DIRECTORY = RESOURCES_DIRECTORY / "manual"
CONTENTS_PAGE = "index.md"


class HelpDialog(Dialog):
    def __init__(self, parent: QWidget, file_name: str = CONTENTS_PAGE) -> None:
        super().__init__(parent, _("Help"))
        self.resize_within_screen(860, 680)
        self.browser = set_accessible_name(QTextBrowser(), _("Manual"))
        self.browser.setOpenLinks(False)
        self.browser.document().setDocumentMargin(16)
        self.browser.anchorClicked.connect(self._open_link)
        self.show_page(file_name)
        buttons = [
            create_button(_("Back"), self.browser.backward),
            create_button(_("Contents"), lambda: self.show_page(CONTENTS_PAGE)),
        ]
        self.build_layout(self.browser, buttons=buttons, close_text=_("Close"))

    def show_page(self, file_name: str) -> None:
        self.browser.setSource(QUrl.fromLocalFile(MANUAL_DIRECTORY / file_name))

    def _open_link(self, link: QUrl) -> None:
        """Follow a link to one of the owner's pages. Ignore any other, such as one into `developer/` or to the web."""
        path = MANUAL_DIRECTORY / link.path()
        if link.isRelative() and path.parent == MANUAL_DIRECTORY and path.is_file():
            self.show_page(path.name)
