"""The header, first rows and column roles of a table that was read, for the dialog that corrects them."""

from posbasket.core.import_prompts import COLUMN_ROLES
from posbasket.core.table_preview import TablePreview
from posbasket.tills.detection.header import TableHeader
from posbasket.tills.detection.layouts import HEADERLESS_BASKETS_DIGEST, TableLayout
from posbasket.tills.detection.wide_formats import resolve_unknown_header

_ROW_COUNT = 20
_DISPLAYED_ROLES = {"total": ("total", "with_tax", "gross", "receipt_total"), "product": ("product", "items")}


def build_table_preview(found_header: TableHeader, layout: TableLayout) -> TablePreview:
    """Return the preview of `layout`. A file that was read as baskets is shown as a table under `found_header`."""
    header = resolve_unknown_header(found_header) if layout.digest == HEADERLESS_BASKETS_DIGEST else layout.header
    columns = {
        role: header.column_names[layout.columns[internal_role]]
        for role in COLUMN_ROLES
        for internal_role in reversed(_DISPLAYED_ROLES.get(role, (role,)))
        if internal_role in layout.columns
    }
    return TablePreview(header.digest, header.column_names, header.sample_rows[:_ROW_COUNT], columns)
