"""Finds a table's currency, and refuses a table with several."""

import re

import numpy as np

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.tills.assembly.sales_table import SALE_AMOUNT_ROLES, SalesTable
from posbasket.tills.errors import format_name_list
from posbasket.tills.parsing.numbers import detect_currency, is_null_marker

_NUMBER_CHARACTERS = re.compile(r"[-+−–\d.,'’() ]+")


def read_currency(table: SalesTable) -> str:
    """Return the ISO 4217 code in the currency column, or else the one that the money columns show, or "".

    Raises PosbasketError if one column shows two currencies, whose amounts cannot be added.
    """
    roles = [role for role in ("currency", *SALE_AMOUNT_ROLES) if role in table]
    code = ""
    for role in roles:
        labels = _NUMBER_CHARACTERS.sub("", table[role].text).split("\n")
        if len(set(labels)) == 1:
            continue
        used_labels = {labels[index] for index in np.flatnonzero(np.bincount(table[role].codes))}
        label_by_currency = {
            detect_currency(label.upper()) or detect_currency(label) or label.upper(): label
            for label in sorted(used_labels)
            if (role == "currency" and not is_null_marker(label)) or "$" in label or detect_currency(label)
        }
        if len(label_by_currency) > 1:
            message = _(
                "{file} has amounts in more than one currency: the column “{header}” holds {values}. "
                "They cannot be added up. Export each currency by itself, and import it into a shop of its own."
            )
            values = format_name_list(list(label_by_currency.values()))
            raise PosbasketError(message.format(file=table.file_name, header=table.headers[role], values=values))
        code = code or next((currency for currency in label_by_currency if re.fullmatch("[A-Z]{3}", currency)), "")
    return code or detect_currency(" ".join(table.headers[role] for role in roles))
