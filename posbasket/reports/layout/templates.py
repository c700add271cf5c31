"""Rendering of the Jinja macros in resources/templates as text blocks. Macro arguments are HTML-escaped."""

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from posbasket.core.bidi import isolate_rtl_names
from posbasket.core.i18n import _, ngettext
from posbasket.core.paths import RESOURCES_DIRECTORY
from posbasket.reports.layout.blocks import TextBlock

TEMPLATE_DIRECTORY = RESOURCES_DIRECTORY / "templates"

_environment = Environment(loader=FileSystemLoader(TEMPLATE_DIRECTORY), autoescape=True, undefined=StrictUndefined)
_environment.globals.update(_=_, ngettext=ngettext)
_STYLE_SHEET = (TEMPLATE_DIRECTORY / "style.css").read_text(encoding="utf-8")


class MacroTemplate:
    """The macros of `<name>.html`. Create it at import time, so that layout never waits for template compilation."""

    def __init__(self, name: str) -> None:
        self._macros = _environment.get_template(f"{name}.html").module

    def render_block(self, macro_name: str, width: float, *arguments: object) -> TextBlock:
        """Call the macro with `arguments`, and lay out the resulting HTML at `width`."""
        html = str(getattr(self._macros, macro_name)(*arguments))
        return TextBlock(isolate_rtl_names(html), width, _STYLE_SHEET)


COMMON_TEMPLATE = MacroTemplate("common")
