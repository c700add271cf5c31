"""The errors that ask the owner to resolve an ambiguous file layout, and the overrides that resolve them.

In both errors, `layout` is the digest of the file's header, under which the overrides are stored.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from posbasket.core.errors import PosbasketError

COLUMN_ROLES = (
    "receipt",
    "date",
    "time",
    "outlet",
    "till",
    "product",
    "code",
    "category",
    "quantity",
    "price",
    "total",
    "cost",
)


@dataclass(frozen=True)
class LayoutOverrides:
    """Column roles, a date order and answers that take precedence over inference, for all files of one header."""

    columns: Mapping[str, str] = field(default_factory=dict)  # role: header; an empty header disables the role
    date_order: str = ""  # "dmy", "mdy", or "" to infer it
    answers: Mapping[str, str] = field(default_factory=dict)  # topic: value, for the questions of core.questions


class AmbiguousDateOrderError(PosbasketError):
    """Every date in the file is valid both day first and month first."""

    def __init__(self, message: str, layout: str, example_date: str) -> None:
        super().__init__(message)
        self.layout = layout
        self.example_date = example_date  # a cell that parses to different dates in the two orders


class AmbiguousColumnsError(PosbasketError):
    """The column roles could not be inferred reliably. `inferred_columns` is the partial result, as role: header."""

    def __init__(
        self,
        message: str,
        layout: str,
        header: Sequence[str],
        sample_rows: Sequence[Sequence[str]],
        inferred_columns: Mapping[str, str],
    ) -> None:
        super().__init__(message)
        self.layout = layout
        self.header = header
        self.sample_rows = sample_rows
        self.inferred_columns = inferred_columns
