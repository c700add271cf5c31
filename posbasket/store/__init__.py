"""Persistence in the shop file. No other package executes SQL."""

from posbasket.store.errors import DamagedShop, NewerShop, UnavailableShop
from posbasket.store.records import BasketLines, BasketRow, DayTotal, ModifierCount, Receipt, ReceiptLine, Status
from posbasket.store.settings import Settings
from posbasket.store.shop_file import ShopFile

__all__ = [
    "BasketLines",
    "BasketRow",
    "DamagedShop",
    "DayTotal",
    "ModifierCount",
    "NewerShop",
    "Receipt",
    "ReceiptLine",
    "Settings",
    "ShopFile",
    "Status",
    "UnavailableShop",
]
