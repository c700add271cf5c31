"""The Settings page. Each change is saved immediately."""

from datetime import date, time
from decimal import Decimal

from babel.localedata import locale_identifiers
from babel.numbers import get_currency_name
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QApplication, QWidget

from posbasket.core.i18n import _
from posbasket.till_link import generate_token
from posbasket.ui.dialogs.preview import get_paper_labels
from posbasket.ui.pages.base import Page, create_title_row
from posbasket.ui.pages.settings.backups import BackupsView
from posbasket.ui.pages.settings.setting_fields import SettingFields
from posbasket.ui.widgets.factories import (
    LayoutItem,
    add_caption,
    create_button,
    create_column,
    create_label,
    create_panel,
    create_row,
    create_scroll_column,
    create_tabs,
    create_text_field,
    set_layout,
    set_stretch,
)
from posbasket.ui.widgets.shop_menu import create_shop_menu_button


class SettingsPage(Page):
    help_page = "settings.md"

    def build_widgets(self) -> None:
        self.fields = fields = SettingFields(self, self.session)
        self.backups_view = BackupsView(self.session, fields)
        self._path_label, self._example_label = create_label(role="muted"), create_label(role="muted")
        self._address_field = create_text_field(_("Address"))
        self._address_field.setReadOnly(True)
        pages = {
            _("Shop"): self._create_shop_tab(),
            _("End of day"): self._create_end_of_day_tab(),
            _("Backups"): self.backups_view,
            _("Till link"): self._create_till_link_tab(),
        }
        self.tabs = create_tabs(pages)
        title_row = create_title_row(_("Settings"), create_shop_menu_button(self, self.session))
        set_layout(self, create_column(title_row, set_stretch(self.tabs, 9), self._path_label))
        self.setFocusProxy(self.tabs.tabBar())
        self.tabs.currentChanged.connect(self.refresh_view)

    def refresh_view(self) -> None:
        overview = self.session.overview
        assert overview
        if self.tabs.currentWidget() is self.backups_view and self.has_changed("backups", overview):
            self.backups_view.load_backups()
        if self.has_changed("settings", overview):
            self.fields.set_values(overview.settings)
            self._path_label.setText(_("This shop is kept in {path}").format(path=overview.path))
            formats = overview.formats
            examples = {"money": formats.format_money(Decimal("1234.50")), "day": formats.format_day(date.today())}
            self._example_label.setText(_("Money and dates look like this: {money}, {day}").format(**examples))
            self._address_field.setText(f"http://127.0.0.1:{overview.settings.till_link_port}")

    def _create_shop_tab(self) -> QWidget:
        fields = self.fields
        wildcards = QLocale.Language.AnyLanguage, QLocale.Script.AnyScript, QLocale.Country.AnyCountry
        locales = QLocale.matchingLocales(*wildcards)
        currencies = {locale.currencySymbol(QLocale.CurrencySymbolFormat.CurrencyIsoCode) for locale in locales} - {""}
        currency_names = {code: f"{code}  {get_currency_name(code, locale='en')}" for code in sorted(currencies)}
        babel_locales = set(locale_identifiers())
        locale_names = {locale.name(): _format_locale(locale) for locale in locales if locale.name() in babel_locales}
        locale_names = dict(sorted(locale_names.items(), key=lambda item: item[1]))
        margins = {f"{percent / 100:g}": f"{percent}%" for percent in range(5, 100, 5)}
        return _create_form(
            fields.add_text_field("shop_name", _("Shop name")),
            create_row(
                fields.add_combo_box("currency", _("Currency"), {"": _("As in the till's files")} | currency_names),
                fields.add_combo_box("locale", _("Write numbers and dates as in"), {"": _("This PC")} | locale_names),
            ),
            self._example_label,
            create_row(
                fields.add_combo_box("default_margin", _("Margin, where a cost is not known"), margins),
                fields.add_combo_box("paper", _("Paper"), get_paper_labels()),
            ),
            create_label(_("The margin is the share of a price, without tax, that is left after its cost."), "muted"),
        )

    def _create_end_of_day_tab(self) -> QWidget:
        fields, format_time = self.fields, self.session.formats.format_time
        half_hours = (time(hour, minute) for hour in range(24) for minute in (0, 30))
        times = {str(value): format_time(value) for value in half_hours}
        times["00:00:00"] = _("Midnight")
        morning_times = {value: text for value, text in times.items() if value <= "12:00:00"}
        return _create_form(
            fields.add_directory_field(
                "export_folder", _("The till saves its exports in"), _("The folder of your first import")
            ),
            fields.add_checkbox("auto_import", _("Run End of day by itself when a new export appears")),
            create_row(
                fields.add_combo_box("auto_time", _("Run End of day by itself at"), {"": _("No set time")} | times),
                fields.add_combo_box("day_ends_at", _("The trading day ends at"), morning_times),
            ),
            create_label(_("posbasket must be open to run by itself."), "muted"),
            create_label(
                _("If you trade past midnight, sales before the day's end count for the evening before."), "muted"
            ),
        )

    def _create_till_link_tab(self) -> QWidget:
        fields = self.fields
        description = _(
            "For till software that can ask another program for suggestions. Only programs on this PC can ask."
        )
        token_field = fields.add_text_field("till_link_token", _("Token"), editable=False)
        copy_button = create_button(
            _("Copy"), lambda: QApplication.clipboard().setText(fields.controls["till_link_token"].text())
        )
        renew_button = create_button(
            _("New token"), lambda: self.session.change_settings(till_link_token=generate_token())
        )
        return _create_form(
            create_label(description),
            fields.add_checkbox("till_link", _("Answer the till's software"), self._set_till_link_enabled),
            create_row(fields.add_text_field("till_link_port", _("Port")), add_caption(self._address_field)),
            create_row(token_field, create_column(None, create_row(copy_button, renew_button))),
        )

    def _set_till_link_enabled(self, enabled: bool) -> None:
        token = self.session.overview.settings.till_link_token if self.session.overview else ""
        self.session.change_settings(till_link=enabled, till_link_token=token or generate_token())


def _create_form(*items: LayoutItem) -> QWidget:
    return create_scroll_column(create_panel(create_column(*items, spacing=12), "card", 14))


def _format_locale(locale: QLocale) -> str:
    return f"{QLocale.territoryToString(locale.territory())} ({QLocale.languageToString(locale.language())})"
