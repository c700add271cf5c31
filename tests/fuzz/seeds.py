"""The seed corpus: valid inputs for each fuzz target."""

import gzip

from posbasket.core.paths import RESOURCES_DIRECTORY
from tests.tills.factories import SAMPLES_DIRECTORY, make_receipts, to_csv, to_rows, to_zip

_LINES = to_csv(to_rows(make_receipts(6)))
_BASKETS = ["tea,bun\njam\nbun,tea,jam\n", "1 2\n2\n9 1 2\n", "sep=;\nItem 1;Item 2\ntea;bun\nbun;\n"]
_UNKNOWN_TILLS = [
    _LINES,
    _LINES.partition("\n")[2],
    "Title\n\nBon;Datum;Zeit;Artikel;Menge;Preis;Rabatt %;MwSt;Summe;Status\n"
    "1;13.03.26;9:15;Tee;2;1,50;10;0,20;2,70;ok\n"
    ";;;Brot;0,500;4,00;0;0,13;2,00;\n2;13.03.26;9:20;Tee;-1;1,50;0;-0,10;-1,50;Storno\nSumme;;;;;;;;3,20;\n",
    "Store,Order,Date,Item,Cost,Order total\nA,1,3/4/26 9:15 AM,Tea,1,5\nA,1,,Bun,2,5\nB,,3/4/26 1:00 PM,Bun,2,3\n",
    "Year,Month,Day,Hour,Minute,SKU,Qty,Amount\n2026,3,13,9,15,11,1,2.50\n2026,3,13,9,15,12,2,3.00\n",
    "Receipt,Date,Items,Total\n1,2026-03-13,\"2 x Tea, 1 x Bun\",5.00\n2,2026-03-13,\"['Bun', 'Tea']\",3.50\n",
    "Time stamp,Total,Tea,Bun,Jam\n2026-03-13 09:15,4.50,1,,2\n2026-03-13 09:20,2.00,,1,\n2026-03-13 09:25,2.00,1,1,\n",
    "Transaction,Items\n1,tea,bun\n2,bun\n3,bun,tea,jam\n",
    '<table><tr><th>Receipt<th colspan="2">Item</tr><tr><td>1<td>Tea<br>pot</td></tr></table>',
    *_BASKETS,
]
_CELLS = (
    "$1,234.50\n(8,50 €)\n1'200.-\n2 pcs\n1e3\nn/a\n2026-03-13T09:15:00Z\n3/4/26 1:05 p. m.\n1 août 2026 9h30\n"
    "46094.385\n1773393300\n20260313 0915\n2026年3月13日 午後1時05分\nPrix unitaire TTC\nArtikelnummer"
)

SEEDS = {
    "sales": [
        *(path.read_bytes() for path in sorted(SAMPLES_DIRECTORY.glob("*.csv"))),
        *(text.encode() for text in _UNKNOWN_TILLS),
        gzip.compress(_LINES.encode(), mtime=0),
        to_zip({"sales.csv": _LINES}),
    ],
    "lists": [
        text.encode() for text in (*_BASKETS, "1\tTea\n2\tBun\n", "SKU,Name,aisle_id,Price,Cost\n1,Tea,1,2.50,1\n")
    ],
    "cells": [cell.encode() for cell in (_CELLS, *_CELLS.split("\n"))],
    "declarations": [path.read_bytes() for path in sorted((RESOURCES_DIRECTORY / "tills").glob("*.toml"))],
}
