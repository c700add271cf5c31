"""The Rules page: association rules at user-set thresholds, in standard data mining terms."""

from dataclasses import replace
from functools import partial
from math import isinf

from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.core.sales import Sales
from posbasket.mining import ALGORITHMS, RULE_COLUMNS, Rule, RuleQuery, Rules, mine_rules
from posbasket.reports.table_export import export_rules
from posbasket.ui.actions import export_table
from posbasket.ui.charts.rule_plot import RulePlot
from posbasket.ui.dialogs.rule_options import RuleOptions, RuleOptionsDialog
from posbasket.ui.pages.base import Page, create_title_row, get_no_sales_text
from posbasket.ui.session import SALES_KEY_PREFIX
from posbasket.ui.tasks import WorkerQueue
from posbasket.ui.widgets.cart import CartEditor
from posbasket.ui.widgets.factories import (
    add_caption,
    create_button,
    create_column,
    create_combo_box,
    create_label,
    create_panel,
    create_row,
    create_tabs,
    create_text_field,
    set_layout,
    set_stretch,
)
from posbasket.ui.widgets.fields import NumberField
from posbasket.ui.widgets.table import TableColumn, TableView

MINING_TASK_KEY = SALES_KEY_PREFIX + "rules"


class RulesPage(Page):
    help_page = "rules.md"

    def build_widgets(self) -> None:
        self.rules: Rules | None = None
        self._empty_text = ""  # displayed when there are no rules
        self._options = RuleOptions()
        self.support = NumberField(_("Min. support"), 4, 100, "%", _("Automatic"))
        self.confidence = NumberField(_("Min. confidence"), 2, 100, "%")
        self.lift = NumberField(_("Min. lift"), 2, 10_000)
        algorithm_titles = {name: algorithm.title for name, algorithm in ALGORITHMS.items()}
        self.algorithm_box = create_combo_box(_("Algorithm"), algorithm_titles, self._start_mining)
        self.filter = create_text_field(_("Filter by product"))
        self.summary_label = create_label(role="muted")
        self.table = TableView(_("Rules"), _create_columns())
        self.match_table = TableView(_("Matching rules"), _create_columns())
        self.table.enable_sorting(RULE_COLUMNS.index("count"), descending=True)
        self.plot, self.cart = RulePlot(_("Plot of rules")), CartEditor()
        self.order_box = create_combo_box(
            _("Order"), {"confidence": _("By confidence"), "lift": _("By lift")}, self._show_matching_rules
        )
        cart_tab = create_panel(
            create_column(create_row(self.cart, create_column(self.order_box, None)), set_stretch(self.match_table)),
            margin=2,
        )
        self.tabs = create_tabs({_("Table"): self.table, _("Plot"): self.plot, _("For a cart"): cart_tab})
        self._export_button = create_button(_("Export…"), self._export_rules)
        options_button = create_button(_("Options…"), self._open_options_dialog)
        fields = self.support, self.confidence, self.lift
        title_row = create_title_row(_("Rules"), self.filter, self._export_button)
        threshold_row = create_row(
            *map(add_caption, (*fields, self.algorithm_box)), create_column(None, options_button)
        )
        set_layout(self, create_column(title_row, threshold_row, set_stretch(self.tabs, 9), self.summary_label))
        for field in fields:
            field.setKeyboardTracking(False)
            field.valueChanged.connect(self._start_mining)
        self.filter.textChanged.connect(self._show_rules)
        self.table.sort_changed.connect(self._show_rules)
        self.tabs.currentChanged.connect(self._show_rules)
        self.cart.changed.connect(self._show_matching_rules)
        self.setFocusProxy(self.filter)

    def refresh_view(self) -> None:
        if self.has_changed("sales", self.session.sales, self.session.sales is None and self.session.is_stopped):
            self._start_mining()

    def _start_mining(self) -> None:
        """Clear the displayed rules and mine with the current inputs, superseding any earlier run."""
        sales, options = self.session.sales, self._options
        self._set_rules(
            None, self.session.pending_text if sales is None else _("Mining…") if sales else get_no_sales_text()
        )
        self.session.task_runner.discard_tasks(MINING_TASK_KEY)
        if not sales:
            return
        query: RuleQuery = replace(
            options.query,
            min_support=float(self.support.amount / 100) or None,
            min_confidence=float(self.confidence.amount / 100),
            min_lift=float(self.lift.amount),
            algorithm=self.algorithm_box.currentData(),
        )

        def mine_selected_sales(progress: Progress) -> tuple[Rules, Sales]:
            selected_sales = sales.select_period(options.period).to_level(options.level)
            return mine_rules(selected_sales.baskets, query, progress), selected_sales

        def on_success(result: tuple[Rules, Sales]) -> None:
            rules, selected_sales = result
            self.cart.field.set_sales(selected_sales)
            self._set_rules(rules, rules.advice)

        def on_failure(error: Exception) -> None:
            self._set_rules(None, self.handle_load_error(error))

        self.session.task_runner.start_task(
            WorkerQueue.MINING,
            mine_selected_sales,
            on_success,
            label=_("Mining"),
            key=MINING_TASK_KEY,
            on_failure=on_failure,
        )

    def _set_rules(self, rules: Rules | None, empty_text: str) -> None:
        self.rules, self._empty_text = rules, empty_text
        self._show_rules()

    def _show_rules(self) -> None:
        """Filter and sort the mined rules, and update the tables, the plot and the summary."""
        rules, text = self.rules, self.filter.text().strip()
        self._export_button.setEnabled(bool(rules))
        self._show_matching_rules()
        if rules is None:
            self.table.set_rows([], self._empty_text)
            self.plot.reset_caption("", self._empty_text)
            self.summary_label.clear()
            return
        displayed_rules = rules.take(rules.mentioning(text)) if text else rules
        sort_column, descending = self.table.sort_state
        displayed_rules = displayed_rules.take(displayed_rules.order(RULE_COLUMNS[sort_column], descending))
        empty_text = self._empty_text or _("No rule mentions that. Clear the filter, or lower the support.")
        self.table.set_rows(displayed_rules, empty_text)
        if self.tabs.currentWidget() is self.plot:
            support, confidence, lift = map(displayed_rules.measure, ("support", "confidence", "lift"))
            self.plot.set_rules(
                support, confidence, lift, lambda index: _format_rule(displayed_rules[index]), empty_text
            )
        count_text = _("Rules shown: {shown:,} of {all:,}.").format(shown=len(displayed_rules), all=len(rules))
        options_text = _("Options are set.") if self._options != RuleOptions() else ""
        self.summary_label.setText(f"{count_text} {rules.threshold} {options_text}")

    def _show_matching_rules(self) -> None:
        if self.rules and self.cart.products:
            matching = self.rules.matching(self.cart.products, self.order_box.currentData())
            self.match_table.set_rows(matching, _("No rule matches this cart. Lower the thresholds to get more rules."))
        else:
            self.match_table.set_rows([], self._empty_text or _("Add a product to see the rules that it sets off."))

    def _open_options_dialog(self) -> None:
        def apply_options(options: RuleOptions) -> None:
            self._options = options
            self._start_mining()

        if self.session.overview:
            RuleOptionsDialog(self, self.session.overview, self._options, apply_options).open()

    def _export_rules(self) -> None:
        if isinstance(displayed_rules := self.table.rows, Rules):
            export_table(self, self.session, _("rules"), partial(export_rules, displayed_rules))


def _create_columns() -> list[TableColumn[Rule]]:
    """Return the table's columns in the order of `RULE_COLUMNS`, which sorting indexes."""
    return [
        TableColumn(_("If"), lambda rule: _format_itemset(rule.antecedent)),
        TableColumn(_("Then"), lambda rule: _format_itemset(rule.consequent)),
        TableColumn(_("Baskets"), lambda rule: f"{rule.count:,}", 88, is_numeric=True),
        TableColumn(_("Support"), lambda rule: f"{100 * rule.support:.3g}%", 88, is_numeric=True),
        TableColumn(_("Conf."), lambda rule: f"{rule.confidence:.1%}", 74, is_numeric=True),
        TableColumn(_("Lift"), lambda rule: f"{rule.lift:,.2f}", 70, is_numeric=True),
        TableColumn(_("Lever."), lambda rule: f"{rule.leverage:.4f}", 78, is_numeric=True),
        TableColumn(
            _("Conv."), lambda rule: "∞" if isinf(rule.conviction) else f"{rule.conviction:,.2f}", 70, is_numeric=True
        ),
    ]


def _format_itemset(products: tuple[object, ...]) -> str:
    return " + ".join(map(str, products))


def _format_rule(rule: Rule) -> str:
    text = _("{left} → {right}: {rule.count:,} baskets, confidence {rule.confidence:.0%}, lift {rule.lift:.2f}")
    return text.format(left=_format_itemset(rule.antecedent), right=_format_itemset(rule.consequent), rule=rule)
