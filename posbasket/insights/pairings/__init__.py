"""Products that are bought together more or less often than under independence, and the evidence for each set."""

from posbasket.core.basket_index import find_baskets_containing
from posbasket.insights.pairings.evidence.breakdown import Breakdown, Evidence, compute_evidence
from posbasket.insights.pairings.evidence.trend import Trend
from posbasket.insights.pairings.results import Grade, InsufficientSample, Pairing, PairingList, Pairings, UntestedPair
from posbasket.insights.pairings.search import find_pairings

__all__ = [
    "Breakdown",
    "Evidence",
    "Grade",
    "InsufficientSample",
    "Pairing",
    "PairingList",
    "Pairings",
    "Trend",
    "UntestedPair",
    "compute_evidence",
    "find_baskets_containing",
    "find_pairings",
]
