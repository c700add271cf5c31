"""`posbasket report`."""

from pathlib import Path

import click

from posbasket.cli.options import FILE_PATH, scope_options, shop_option
from posbasket.cli.output import print_to_stderr
from posbasket.core.i18n import _
from posbasket.core.periods import Period
from posbasket.core.sales import Level
from posbasket.shop import Shop


@click.command("report")
@shop_option
@click.option("--pdf", type=FILE_PATH, required=True, help="Where to save it.")
@click.option(
    "--paper",
    type=click.Choice(["a4", "letter", "80mm"], case_sensitive=False),
    help="On 80mm the report is a short slip.  [default: the shop's setting]",
)
@click.option("--page", type=click.Choice(["report", "staff-card"]), default="report", show_default=True)
@scope_options
def save_report(shop_path: Path, pdf: Path, paper: str | None, page: str, period: Period, level: Level) -> None:
    """Save the promotion report, or the staff card, as a PDF."""
    # These imports load Qt. They are deferred because `posbasket --help` imports every command's module.
    from posbasket.reports.documents.cards import build_staff_card
    from posbasket.reports.documents.promotion import build_promotion_report
    from posbasket.reports.layout.pagination import PAPERS
    from posbasket.reports.printing import ensure_gui_application, save_pdf

    with Shop.open(shop_path, create=False) as shop:
        report = shop.build_report(period, level)
        ensure_gui_application()
        build_document = build_promotion_report if page == "report" else build_staff_card
        document = build_document(report, PAPERS[paper or shop.settings.paper])
        save_pdf(document, pdf)
        if page == "report":
            shop.ideas.mark_reported(report.ideas, level)
    print_to_stderr(*filter(None, [document.font_warning, _("Saved as {path}").format(path=pdf)]))
