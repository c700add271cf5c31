import re
import tomllib
from decimal import Decimal
from pathlib import Path

import pytest

from posbasket.core.money import round_to_cents
from tests.tills.factories import (
    MENU,
    extract_baskets,
    extract_timestamps,
    get_expected_baskets,
    make_receipts,
    read_table,
    sum_net_sales,
    to_csv,
    write_file,
)

TILLS = tomllib.loads(Path(__file__).with_name("unknown_tills.toml").read_text("utf-8"))


def iter_template_fields(receipts):
    """Yield for each line the values that the row templates in unknown_tills.toml refer to."""
    row_number = 0
    for lines in receipts:
        for position, line in enumerate(lines, 1):
            row_number += 1
            percent = 20 if line.number % 4 == 0 else 0
            discount, added_tax = round_to_cents(line.total * percent / 100), round_to_cents(line.total / 20)
            yield {
                "row_number": row_number,
                "number": line.number,
                "timestamp": line.timestamp,
                "position": position,
                "line_count": len(lines),
                "name": line.name,
                "code": 501 + list(MENU).index(line.name),
                "category": MENU[line.name][1],
                "quantity": line.quantity,
                "price": line.price,
                "cents": int(line.price * 100),
                "total": line.total,
                "tax": line.tax,
                "net": line.total - line.tax,
                "added_tax": added_tax,
                "total_with_added_tax": line.total + added_tax,
                "percent": percent,
                "discount": discount,
                "discounted_total": line.total - discount,
                "receipt_total": sum(other.total for other in lines),
                "person": f"Person {line.number % 7}",
            }


def render_export(till, receipts):
    separator = re.search("[;\t]|$", till["header"])[0] or ","
    rows = [till["header"].split(separator)]
    for row in iter_template_fields(receipts):
        if separator == ";":
            row = {
                field: str(value).replace(".", ",") if isinstance(value, Decimal) else value
                for field, value in row.items()
            }
        rows.append([cell.format(**row) for cell in till["row"].split(separator)])
    return to_csv(rows, separator)


@pytest.mark.parametrize("receipt_count", [12, 90])
@pytest.mark.parametrize("name", TILLS)
def test_an_unknown_till_is_read_without_a_prompt(tmp_path, name, receipt_count):
    till, receipts = TILLS[name], make_receipts(receipt_count)
    sales = read_table(write_file(tmp_path, render_export(till, receipts)))
    assert extract_baskets(sales) == get_expected_baskets(receipts)
    assert sum_net_sales(sales) == sum(row[till.get("net", "total")] for row in iter_template_fields(receipts))
    if "%H" in till["row"].replace("%I", "%H"):
        assert extract_timestamps(sales) == [lines[0].timestamp for lines in receipts]
    assert "Person " not in repr(sales)
