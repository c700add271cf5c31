"""Synchronisation of a TillLink with a shop file that other processes modify."""

from decimal import Decimal
from pathlib import Path

from posbasket.shop import Shop
from posbasket.till_link.service import TillLink


class ShopWatcher:
    """Opens the shop file only for the duration of each poll, so that a backup can be restored over it."""

    def __init__(self, link: TillLink, shop_path: Path) -> None:
        self._link, self._shop_path = link, shop_path
        self._loaded_state: tuple[str, Decimal] | None = None

    def refresh_suggester(self) -> bool:
        """Update the link if the shop's revision or default margin has changed, and return whether it had.

        This may block on the file's lock, while the link continues to serve. An unreadable file raises PosbasketError.
        """
        with Shop.open(self._shop_path, create=False) as shop:
            revision, default_margin = shop.get_revision(), shop.settings.default_margin
            if (revision, default_margin) == self._loaded_state:
                return False
            self._link.set_suggester(shop.get_suggester(), default_margin)
        self._loaded_state = revision, default_margin
        return True
