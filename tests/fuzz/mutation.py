"""Structure-aware mutations of a table's rows, columns and cells, which random byte mutations rarely produce."""

import re

_INTERESTING_CELLS = (
    '|0|1|-1|1.234|1,5|0.0001|99999999999|-99999999999|9e11|5E+17|50%|n/a|"|Total|Refund|Void|Cancelled|Payment|true|x|'
    '2 x |1 x A, 0 x B|[]|"a\nb"|\u200b|²|2026-03-13|03/04/26|13/04/2026 23:59|04/13/2026|00:00|9:15|46094.5|'
    "2099-12-31|1970-01-01|Receipt|Date|Time|Item|Items|Item 2|SKU|Qty|Price|Amount|Order total|Gross|Tax|Discount|"
    "Cost|Store|Till|Status|Customer|Year|Month|Day|Minute|Number|Amount cents"
)


def mutate_table(content, rng):
    """Return the delimited text `content` with one to three random mutations."""
    text = content.decode("utf-8", "surrogateescape")
    separator = (re.search("[;\t,]", text) or ",")[0]
    rows = [line.split(separator) for line in text.split("\n")]
    cells = _INTERESTING_CELLS.split("|")
    for _mutation in range(rng.randint(1, 3)):
        row, row_index = rng.choice(rows), rng.randrange(len(rows))
        column_index, cell = rng.randrange(len(row) or 1), rng.choice([*cells, *rng.choice(rows)])
        match rng.randrange(8):
            case 0 | 1:
                row[column_index : column_index + 1] = [cell]
            case 2:
                rows[0][column_index : column_index + 1] = [cell]
            case 3:
                for other_row in rows[1:]:
                    other_row[column_index : column_index + 1] = [cell] * (len(other_row) > 1)
            case 4:
                for other_row in rows:
                    del other_row[column_index : column_index + 1]
            case 5:
                for other_row in rows:
                    other_row.insert(0, rng.choice(cells) if other_row is rows[0] else cell)
            case 6:
                rows[row_index:row_index] = [list(row) for _copy in range(rng.choice([1, 1, 12]))]
            case 7:
                rows = rows[:row_index] + rows[row_index + rng.choice([1, 99]) :] or [[""]]
    return "\n".join(map(separator.join, rows)).encode("utf-8", "surrogateescape")
