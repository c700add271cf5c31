"""The Rules page's options dialog: which sales to mine, and which rules to retain."""

from collections.abc import Callable
from dataclasses import dataclass, field

from PySide6.QtWidgets import QGridLayout, QWidget

from posbasket.core.i18n import _
from posbasket.core.periods import ALL_TIME, Period
from posbasket.core.sales import Level
from posbasket.mining import ITEMSET_KINDS, RuleQuery
from posbasket.shop.overview import Overview
from posbasket.ui.dialogs.form import FormDialog
from posbasket.ui.pages.base import create_level_box
from posbasket.ui.widgets.cart import ProductField
from posbasket.ui.widgets.factories import (
    add_caption,
    create_button,
    create_checkbox,
    create_column,
    create_combo_box,
    create_panel,
    create_row,
    select_value,
)
from posbasket.ui.widgets.fields import NumberField, create_date_field, get_date

HOURS = range(24)


@dataclass(frozen=True)
class RuleOptions:
    query: RuleQuery = field(default_factory=RuleQuery)  # the page overrides its thresholds and algorithm
    period: Period = ALL_TIME
    level: Level = "product"


class RuleOptionsDialog(FormDialog):
    def __init__(
        self, parent: QWidget, overview: Overview, options: RuleOptions, on_submit: Callable[[RuleOptions], object]
    ) -> None:
        super().__init__(parent, _("Mining options"))
        self.setMinimumWidth(740)
        self._overview, self._on_submit = overview, on_submit
        query, no_limit_text = options.query, _("No limit")
        self.level_box, self.kind_box = create_level_box(), create_combo_box(_("Itemsets"), ITEMSET_KINDS)
        self.containing_field = ProductField(_("Must contain"))
        self.containing_field.setPlaceholderText(_("Any product"))
        self.containing_field.set_sales(overview.sales)
        self.containing_field.setText("".join(map(str, query.containing)))
        self.max_size_field = NumberField(_("Products in a rule, at most"), 0, 100, blank_text=no_limit_text)
        self.max_consequent_field = NumberField(_("On the right, at most"), 0, 100, blank_text=no_limit_text)
        self.top_field = NumberField(_("Only the commonest"), 0, 10**7, blank_text=no_limit_text)
        self.drop_redundant_checkbox = create_checkbox(
            _("Drop rules that a shorter one matches or beats"), lambda: None
        )
        select_value(self.level_box, options.level)
        select_value(self.kind_box, query.kind)
        self.max_size_field.setValue(query.max_size or 0)
        self.max_consequent_field.setValue(query.max_consequent or 0)
        self.top_field.setValue(query.top or 0)
        self.drop_redundant_checkbox.setChecked(query.drop_redundant)
        grid = QGridLayout()
        fields = (
            self.level_box,
            self.kind_box,
            self.containing_field,
            self.max_size_field,
            self.max_consequent_field,
            self.top_field,
        )
        for index, control in enumerate(fields):
            grid.addLayout(add_caption(control), *divmod(index, 3))
        period_fields = [self._create_period_fields(options.period)] if overview.day_totals else []
        reset_button = self.create_accept_button(_("Reset all"), lambda: on_submit(RuleOptions()))
        self.build_form_layout(
            grid,
            *period_fields,
            create_row(self.drop_redundant_checkbox, None, reset_button),
            submit_text=_("Mine"),
            on_submit=self._submit_form,
        )

    def _create_period_fields(self, period: Period) -> QWidget:
        formats, days = self._overview.formats, self._overview.day_totals
        self.first_day_field = create_date_field(_("From"), period.first or days[0].day, formats)
        self.last_day_field = create_date_field(_("To"), period.last or days[-1].day, formats)
        self.first_hour_box = create_combo_box(_("From the hour"), {hour: formats.format_hour(hour) for hour in HOURS})
        self.last_hour_box = create_combo_box(_("Until"), {hour: formats.format_hour(hour + 1) for hour in HOURS})
        select_value(
            self.first_hour_box, next((hour for hour in period.hours if (hour - 1) % 24 not in period.hours), 0)
        )
        select_value(
            self.last_hour_box, next((hour for hour in period.hours if (hour + 1) % 24 not in period.hours), 23)
        )
        self.weekday_buttons = [create_button(formats.format_weekday(weekday), lambda: None) for weekday in range(7)]
        for weekday, button in enumerate(self.weekday_buttons):
            button.setCheckable(True)
            button.setChecked(weekday in period.weekdays or not period.weekdays)
        bounds = self.first_day_field, self.last_day_field, self.first_hour_box, self.last_hour_box
        return create_panel(create_column(create_row(*map(add_caption, bounds)), create_row(*self.weekday_buttons)))

    def _get_period(self) -> Period:
        """Return the selected period. The hour range may wrap past midnight.

        A bound that excludes nothing is left unset, so that days imported later and undated sales are mined too.
        """
        if not (days := self._overview.day_totals):
            return ALL_TIME
        first_day, last_day = get_date(self.first_day_field), get_date(self.last_day_field)
        first_hour, last_hour = self.first_hour_box.currentData(), self.last_hour_box.currentData()
        weekdays = frozenset(weekday for weekday, button in enumerate(self.weekday_buttons) if button.isChecked())
        hours = frozenset((first_hour + offset) % 24 for offset in range((last_hour - first_hour) % 24 + 1))
        return Period(
            first_day if first_day > days[0].day else None,
            last_day if last_day < days[-1].day else None,
            weekdays if len(weekdays) < 7 else frozenset(),
            hours if len(hours) < 24 else frozenset(),
        )

    def _submit_form(self) -> None:
        level, entered_text = self.level_box.currentData(), self.containing_field.text().strip()
        product = (level == "product" and self.containing_field.resolve_product()) or entered_text
        query = RuleQuery(
            max_size=int(self.max_size_field.amount) or None,
            kind=self.kind_box.currentData(),
            max_consequent=int(self.max_consequent_field.amount) or None,
            drop_redundant=self.drop_redundant_checkbox.isChecked(),
            top=int(self.top_field.amount) or None,
            containing=[product] if product else [],
        )
        self.accept()
        self._on_submit(RuleOptions(query, self._get_period(), level))
