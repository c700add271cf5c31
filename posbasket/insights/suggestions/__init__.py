"""The most probable additions to a cart, each with a calibrated probability and an explanation in receipt counts.

`feature_tables` aggregates past baskets. `features` uses those tables to retrieve candidate products for a cart and to
compute their features. `ranker` scores the candidates with weights that `training` fits on the shop's latest sales. For
a small product range, the scores of `network` are blended in. `explanations` writes each suggestion's reason.
"""

from posbasket.insights.suggestions.explanations import format_percent
from posbasket.insights.suggestions.suggester import Suggester, Suggestion

__all__ = ["Suggester", "Suggestion", "format_percent"]
