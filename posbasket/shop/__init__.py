"""The application's use cases, as services behind the `Shop` facade."""

from posbasket.shop.shop import Shop
from posbasket.store import DayTotal, Receipt, Settings, Status

__all__ = ["DayTotal", "Receipt", "Settings", "Shop", "Status"]
