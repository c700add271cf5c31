"""Basket analysis and promotion ideas for small shops."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from posbasket.core.baskets import Baskets
    from posbasket.core.errors import PosbasketError
    from posbasket.mining import association_rules, frequent_itemsets
    from posbasket.shop import Shop

__version__ = "0.1.0"
__all__ = ["Baskets", "PosbasketError", "Shop", "association_rules", "frequent_itemsets"]

# Imported on first access, so that mining does not load SQLite and `--help` does not load NumPy.
_MODULE_BY_EXPORT = {
    "Baskets": "posbasket.core.baskets",
    "PosbasketError": "posbasket.core.errors",
    "Shop": "posbasket.shop",
    "association_rules": "posbasket.mining",
    "frequent_itemsets": "posbasket.mining",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_EXPORT:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULE_BY_EXPORT[name]), name)
