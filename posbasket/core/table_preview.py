"""What the columns dialog shows of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class TablePreview:
    """A table's header, first rows and column roles. It is never stored, because the rows may name customers."""

    layout: str = ""  # the digest under which column overrides apply to this table
    header: Sequence[str] = ()
    sample_rows: Sequence[Sequence[str]] = field(default=(), repr=False)
    columns: Mapping[str, str] = field(default_factory=dict)  # role in COLUMN_ROLES: header
