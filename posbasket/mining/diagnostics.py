"""User-facing advice for an empty result: its cause, and which settings to change."""

from posbasket.core.baskets import Baskets
from posbasket.core.i18n import _
from posbasket.mining.query import RuleQuery
from posbasket.mining.results.base import Threshold


def explain_no_itemsets(baskets: Baskets, query: RuleQuery, threshold: Threshold) -> str:
    """Return the advice for a `query` that found no itemsets at `threshold`."""
    if not len(baskets.items):
        return _("There are no baskets to look at. Import sales, or choose a period or a file that has some.")
    return _("No set of products was found.") + " " + _format_changes(_list_itemset_changes(query, threshold))


def explain_no_rules(baskets: Baskets, query: RuleQuery, threshold: Threshold, has_pairs: bool) -> str:
    """Return the advice for a `query` that found no rules. `has_pairs` is whether any pair of items was frequent."""
    if not len(baskets.items):
        return explain_no_itemsets(baskets, query, threshold)
    if baskets.get_sizes().max() < 2:
        return _("No basket has more than one product, and a rule needs two. Add sales with larger baskets.")
    if query.max_size == 1:
        return _("A rule has at least two products. Raise the maximum size.")
    changes = _list_itemset_changes(query, threshold)
    if not has_pairs:
        return _("No products were bought together often enough for a rule.") + " " + _format_changes(changes)
    if query.min_lift:
        changes.insert(0, _("lower the minimum lift"))
    if query.min_confidence:
        changes.insert(0, _("lower the minimum confidence"))
    return _("No rule passes these settings.") + " " + _format_changes(changes)


def _list_itemset_changes(query: RuleQuery, threshold: Threshold) -> list[str]:
    """Return the changes to `query` that could yield more itemsets, as phrases for `_format_changes`."""
    changes = [_("lower the minimum support")] if threshold.count > 1 else []
    if query.max_size and (query.kind != "all" or query.max_size < len(query.containing)):
        changes.append(_("raise the maximum size"))
    if query.kind != "all":
        changes.append(_("use all itemsets"))
    if query.containing:
        changes.append(_("change the products that must be contained"))
    return changes


def _format_changes(changes: list[str]) -> str:
    return _("What to change: {changes}.").format(changes=_(", or ").join(changes) or _("add more sales"))
