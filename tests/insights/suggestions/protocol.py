"""The holdout evaluation of suggestions, and the baseline methods.

Train on the first 80% of the baskets. In each later basket of two or more products, hold out each product in turn. The
hit rate is the fraction of these cases in which it is among the top three suggestions.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from posbasket import association_rules, frequent_itemsets
from posbasket.core.periods import to_timestamp
from posbasket.core.sales import Sales
from posbasket.insights.suggestions import Suggester

TOP_K = 3
MAX_EASE_PRODUCTS = 5000  # memory is quadratic in this, and time is cubic
EASE_PENALTIES = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000)
RULE_SUPPORTS = (0.02, 0.01, 0.005, 0.002, 0.001, 0.0005)
MAX_ITEMSETS = 60_000  # lower supports are tried until there are more than this


@dataclass(frozen=True)
class HoldoutEvaluation:
    training: Sales
    carts: list
    held_out_items: np.ndarray
    timestamps: list
    days: np.ndarray

    @classmethod
    def from_sales(cls, sales, max_cases):
        """Split `sales`. If there are more than `max_cases` lines to hold out, sample that many at random."""
        split_index = int(0.8 * len(sales))
        offsets, items, line_baskets = sales.baskets.offsets, sales.baskets.items, sales.baskets.get_basket_indices()
        lines = np.flatnonzero((line_baskets >= split_index) & (sales.baskets.get_sizes()[line_baskets] > 1))
        lines = np.sort(np.random.default_rng(1).permutation(lines)[:max_cases])
        baskets = line_baskets[lines]
        carts = [
            np.delete(items[offsets[basket] : offsets[basket + 1]], line - offsets[basket])
            for line, basket in zip(lines, baskets, strict=True)
        ]
        timestamps = [to_timestamp(sales.day[basket], sales.seconds_of_day[basket]) for basket in baskets]
        return cls(sales.take(np.arange(len(sales)) < split_index), carts, items[lines], timestamps, sales.day[baskets])

    def get_named_carts(self):
        return [[self.training.products[item].name for item in cart] for cart in self.carts]

    def evaluate_suggester(self, refreshed_from=None):
        """Return the suggestions' probabilities and whether each is the held-out item, both [case, rank].

        With `refreshed_from`, the model is refitted daily on those sales up to the previous day, as in a shop.
        """
        suggester, today = Suggester.fit(self.training), self.training.day[-1]
        probabilities, is_hit = np.zeros((len(self.carts), TOP_K)), np.zeros((len(self.carts), TOP_K), bool)
        for case, cart in enumerate(self.get_named_carts()):
            if refreshed_from is not None and self.days[case] > today:
                today = self.days[case]
                suggester = Suggester.fit(refreshed_from.take(refreshed_from.day < today), suggester.to_bytes())
            for index, suggestion in enumerate(suggester.suggest(cart, self.timestamps[case], TOP_K)):
                probabilities[case, index] = suggestion.chance
                is_hit[case, index] = suggestion.product == self.training.products[self.held_out_items[case]].name
        return probabilities, is_hit

    def compute_hit_rate(self, compute_scores):
        hit_count = 0
        for cart, held_out_item in zip(self.carts, self.held_out_items, strict=True):
            scores = np.array(compute_scores(cart), float)
            scores[cart] = -np.inf
            hit_count += np.count_nonzero(scores >= scores[held_out_item]) <= TOP_K
        return hit_count / len(self.carts)

    def compute_popularity(self):
        """Return each item's rank by basket count, scaled to [0, 1), without ties."""
        counts = self.training.baskets.count_items()
        return np.argsort(np.argsort(counts, kind="stable")) / len(counts)


def evaluate_best_sellers(evaluation):
    popularity = evaluation.compute_popularity()
    return evaluation.compute_hit_rate(lambda _cart: popularity)


def evaluate_ease(evaluation):
    """Return the hit rate of Steck's EASE and its penalty, which is tuned on the test cases themselves."""
    baskets, popularity = evaluation.training.baskets, evaluation.compute_popularity()
    top_items = np.argsort(-popularity)[:MAX_EASE_PRODUCTS]
    ranks = np.full(len(popularity), -1)
    ranks[top_items] = np.arange(len(top_items))
    shape = len(baskets), len(popularity)
    matrix = sparse.csr_array((np.ones(len(baskets.items), np.float32), baskets.items, baskets.offsets), shape)
    gram = (matrix[:, top_items].T @ matrix[:, top_items]).toarray()

    def evaluate_penalty(penalty):
        inverse = linalg.inv(gram + penalty * np.eye(len(gram), dtype=np.float32), assume_a="pos")
        weights = np.ascontiguousarray(inverse / -np.diag(inverse))

        def compute_scores(cart):
            scores = 1e-9 * popularity
            scores[top_items] += weights[ranks[cart][ranks[cart] >= 0]].sum(axis=0)
            return scores

        return evaluation.compute_hit_rate(compute_scores)

    return max((evaluate_penalty(penalty), penalty) for penalty in EASE_PENALTIES)


def evaluate_rule_lookup(evaluation):
    """Return the best hit rate over RULE_SUPPORTS of ranking by rule confidence, with ties broken by popularity."""
    hit_rates = []
    for support in RULE_SUPPORTS:
        itemsets = frequent_itemsets(evaluation.training.baskets, min_support=support, max_size=3)
        if len(itemsets) > MAX_ITEMSETS:
            break
        rules = [rule for rule in association_rules(itemsets, min_confidence=0.01) if len(rule.consequent) == 1]
        hit_rates.append(_evaluate_rules(evaluation, rules) if rules else 0)
    return max(hit_rates)


def _evaluate_rules(evaluation, rules):
    item_by_name = {name: index for index, name in enumerate(evaluation.training.baskets.labels)}
    rows = [
        (item_by_name[rule.antecedent[0]], item_by_name[rule.antecedent[-1]], item_by_name[rule.consequent[0]])
        for rule in rules
    ]
    first, second, consequent = np.array(rows).T.copy()
    confidence, popularity = np.array([rule.confidence for rule in rules]), evaluation.compute_popularity()

    def compute_scores(cart):
        in_cart, scores = np.zeros(len(item_by_name), bool), np.zeros(len(item_by_name))
        in_cart[cart] = True
        matching = np.flatnonzero(in_cart[first] & in_cart[second])
        np.maximum.at(scores, consequent[matching], confidence[matching])
        return scores + 1e-9 * popularity

    return evaluation.compute_hit_rate(compute_scores)
