"""The public interface of the suggestion model."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from functools import cached_property, lru_cache, partial

import numpy as np
from threadpoolctl import threadpool_limits

from posbasket.core.basket_index import Float64Array, Int32Array
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.periods import NO_DAY, NO_TIME, to_day_number
from posbasket.core.pricing import compute_unit_margin
from posbasket.core.progress import Progress
from posbasket.core.sales import Product, Sales
from posbasket.insights.suggestions.carts import Carts
from posbasket.insights.suggestions.explanations import Explainer
from posbasket.insights.suggestions.feature_tables import FeatureTables
from posbasket.insights.suggestions.features import compute_empty_cart_probabilities, retrieve_candidates
from posbasket.insights.suggestions.history import History
from posbasket.insights.suggestions.network import CartNetwork
from posbasket.insights.suggestions.ranker import CANDIDATE_COUNT
from posbasket.insights.suggestions.serialization import (
    SuggestionModel,
    compute_prefix_fingerprint,
    compute_sales_fingerprint,
)
from posbasket.insights.suggestions.training import train_ranker

MARGIN_CANDIDATE_COUNT = 200  # a high margin can outweigh a low probability
PSEUDO_BASKETS = 2  # shrinks the probabilities, so that a few receipts never give certainty
MAX_CACHED_MARGIN_ARRAYS = 4  # one per value of `default_margin`


@dataclass(frozen=True)
class Suggestion:
    product: str
    chance: float  # the probability that this is the added product, given that the customer adds one
    reason: str


class Suggester:
    """Suggests additions to a cart. Create one with `fit`. It is immutable, and therefore thread-safe."""

    def __init__(self, history: History, model: SuggestionModel | None, has_changed: bool) -> None:
        self._sales, self._history, self._model = history.sales, history, model
        self._explainer = model and Explainer(history, model.tables)
        self._get_margins = lru_cache(MAX_CACHED_MARGIN_ARRAYS)(partial(compute_margins, history.sales.products))
        self.has_changed = has_changed  # `to_bytes()` differs from the `cached_model` that was passed to `fit`

    @classmethod
    def fit(cls, sales: Sales, cached_model: bytes | None = None, progress: Progress | None = None) -> Suggester:
        """Fit a model to `sales`, reusing the parts of `cached_model`, an earlier `to_bytes()`, that are still valid.

        A corrupt or outdated `cached_model` is ignored. Raises `Cancelled` if `progress` is cancelled.
        """
        progress = progress or Progress()
        progress.report(_("Learning what goes together"))
        history = History.from_sales(sales)
        if not len(sales):
            return cls(history, None, has_changed=bool(cached_model))
        previous, fingerprint = SuggestionModel.from_bytes(cached_model or b""), compute_sales_fingerprint(sales)
        if previous and previous.sales_fingerprint == fingerprint:
            return cls(history, previous, has_changed=False)
        # The matrices are small: more BLAS threads would only busy-wait on a core that the UI or the till needs.
        with threadpool_limits(1):
            if previous and previous.can_reuse_ranker(sales):
                ranker_fields = previous.ranker, previous.ranker_basket_count, previous.ranker_fingerprint
            else:
                ranker_fields = train_ranker(sales, progress), len(sales), compute_prefix_fingerprint(sales, len(sales))
            tables = FeatureTables.from_history(history, progress)
            network = CartNetwork.train(history, tables, progress)
            return cls(history, SuggestionModel(tables, network, fingerprint, *ranker_fields), has_changed=True)

    def to_bytes(self) -> bytes:
        return self._model.to_bytes() if self._model else b""

    @property
    def basket_count(self) -> int:
        return len(self._sales)

    @cached_property
    def products(self) -> tuple[str, ...]:
        """The names of the products that are still on sale, in descending order of basket count."""
        if not self._model:
            return ()
        items = np.argsort(-self._history.item_counts, kind="stable")
        available_items = items[self._model.tables.trend_factors[items] > 0]
        return tuple(self._sales.products[item].name for item in available_items.tolist())

    def get_product_codes(self, entry: str) -> tuple[str, ...]:
        """Return the till's codes and barcodes for the product named or coded `entry`, or () if it is unknown."""
        item = self._sales.find_item(entry)
        return () if item is None else self._sales.products[item].codes

    def find_unknown_entries(self, cart: Sequence[str]) -> list[str]:
        """Return the distinct entries of `cart` that match no product name or code. `suggest` ignores them."""
        return [entry for entry in dict.fromkeys(cart) if self._sales.find_item(entry) is None]

    def suggest(
        self,
        cart: Sequence[str],
        at: date | time | None = None,
        top: int = 3,
        by_margin: bool = False,
        default_margin: float = 0.6,
    ) -> list[Suggestion]:
        """Return up to `top` additions to `cart`, a list of product names or codes, in descending order of probability.

        `at` supplies the hour, the weekday or both. With `by_margin`, the order is by probability times unit margin,
        and `default_margin` is the fraction of the net price that is assumed where the cost is unknown.

        Raises `PosbasketError` if `top` is below 1 or `default_margin` is outside 0 to 1.
        """
        if isinstance(cart, str):
            raise TypeError(f"`cart` must be a list of names or codes, not a single string: {cart!r}.")
        if not isinstance(at, date | time | None):
            raise TypeError(f"`at` must be a datetime, a date, a time or None, not {at!r}.")
        if top < 1:
            raise PosbasketError(_("Ask for at least one suggestion, not {top}.").format(top=top))
        if not 0 <= default_margin <= 1:
            message = _("The default margin must be between 0% and 100%, not {percent:g}%.")
            raise PosbasketError(message.format(percent=100 * default_margin))
        if not (self._model and self._explainer):
            return []
        cart_items = np.array(sorted({item for item in map(self._sales.find_item, cart) if item is not None}), np.int32)
        hour = at.hour if isinstance(at, datetime | time) else None
        day = to_day_number(at) if isinstance(at, date) else NO_DAY
        carts = Carts.from_items(cart_items, day, NO_TIME if hour is None else hour * 3600)
        candidate_count = max(top, MARGIN_CANDIDATE_COUNT if by_margin else CANDIDATE_COUNT)
        items, probabilities = self._predict_candidates(self._model, carts, candidate_count)
        probabilities *= len(self._sales) / (len(self._sales) + PSEUDO_BASKETS)
        scores = probabilities * self._get_margins(default_margin)[items] if by_margin else probabilities
        top_indices = np.lexsort((items, -probabilities, -scores))[:top]
        top_items = items[top_indices].tolist()
        names = [self._sales.products[item].name for item in top_items]
        reasons = self._explainer.explain_items(cart_items, top_items, hour)
        return list(map(Suggestion, names, probabilities[top_indices].tolist(), reasons, strict=True))

    def _predict_candidates(
        self, model: SuggestionModel, cart: Carts, candidate_count: int
    ) -> tuple[Int32Array, Float64Array]:
        """Return up to `candidate_count` items for the single `cart`, and their probabilities."""
        candidate_count = min(candidate_count, len(self._sales.products))
        if not len(cart.items.values):
            probabilities = compute_empty_cart_probabilities(self._history, model.tables, cart)
            items = np.argpartition(-probabilities, candidate_count - 1)[:candidate_count].astype(np.int32)
            items = items[probabilities[items] > 0]
            return items, probabilities[items]
        candidates, features = retrieve_candidates(self._history, model.tables, cart, candidate_count)
        is_valid = candidates >= 0
        network_logits = model.network.compute_logits(model.tables, cart, candidates) if model.network else None
        return candidates[is_valid], model.ranker.predict_probabilities(features, is_valid, network_logits)[is_valid]


def compute_margins(products: Sequence[Product], default_margin: float) -> Float64Array:
    """Return each product's `compute_unit_margin`.

    A product without a price gets the mean margin, or 1 if none has a price, so that the order is then by probability.
    """
    decimal_margin = Decimal(str(default_margin))
    margins = np.array([compute_unit_margin(product, decimal_margin) for product in products], np.float64)
    has_price = ~np.isnan(margins)
    return np.asarray(np.where(has_price, margins, margins[has_price].mean() if has_price.any() else 1), np.float64)
