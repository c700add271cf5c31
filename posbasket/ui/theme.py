"""The light and dark colour schemes, the application font and the touch target size."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

from posbasket.core.paths import RESOURCES_DIRECTORY
from posbasket.reports.layout.fonts import get_page_font

TOUCH_TARGET_PX = 44  # minimum width and height of a control


@dataclass(frozen=True)
class ColourScheme:
    """Colours as "#rrggbb". The field names are the template variables of resources/style.qss."""

    window: str
    card: str
    line: str
    text: str
    muted: str
    accent: str
    on_accent: str
    tint: str
    warning: str
    warning_tint: str


LIGHT_COLOURS = ColourScheme(
    "#f4f2ee", "#ffffff", "#d6d2c9", "#22251f", "#5f635b", "#1d6b50", "#ffffff", "#dfeee7", "#9a4a00", "#fdeed8"
)
DARK_COLOURS = ColourScheme(
    "#1b1d1c", "#272a28", "#444945", "#ecede9", "#a9aea6", "#5fc79e", "#10231b", "#24443a", "#f2b266", "#463319"
)


def get_colours() -> ColourScheme:
    """Return the scheme that matches the application's current palette."""
    return DARK_COLOURS if QApplication.palette().window().color().lightness() < 128 else LIGHT_COLOURS


def apply_system_theme(app: QApplication) -> None:
    """Set the style, the font and the system's colour scheme, and track later changes of that scheme."""
    app.setStyle("Fusion")
    font = QFont(get_page_font().family())  # the bundled font has the same metrics on every machine
    font.setPointSizeF(max(app.font().pointSizeF(), 10.5))
    app.setFont(font)
    apply_colour_scheme(app, app.styleHints().colorScheme())
    app.styleHints().colorSchemeChanged.connect(lambda scheme: apply_colour_scheme(app, scheme))


def apply_colour_scheme(app: QApplication, scheme: Qt.ColorScheme) -> None:
    colours = DARK_COLOURS if scheme == Qt.ColorScheme.Dark else LIGHT_COLOURS
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.card), QColor(colours.window))
    for roles, colour in [
        ((role.Base, role.ToolTipBase), colours.card),
        ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText), colours.text),
        ((role.Highlight, role.Link, role.Accent), colours.accent),
        ((role.HighlightedText,), colours.on_accent),
        ((role.PlaceholderText,), colours.muted),
    ]:
        for colour_role in roles:
            palette.setColor(colour_role, QColor(colour))
    app.setPalette(palette)
    style_template = Template((RESOURCES_DIRECTORY / "style.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(style_template.substitute(asdict(colours), icons=(RESOURCES_DIRECTORY / "icons").as_posix()))
