"""The records of idea generation: an `Offer` is scored as a `Candidate`, and formatted as an `Idea`."""

from dataclasses import dataclass
from typing import Literal

from posbasket.core.i18n import _
from posbasket.core.sales import Level, to_name_key
from posbasket.promotions.deals import Deal

OfferKind = Literal["prompt", "modifier", "placement", "combo", "shift-stock", "quiet-hour", "no-discount"]
# "confirmed" and "promising" are the grades of a pairing. "counted" rests on basket counts alone.
EvidenceGrade = Literal["confirmed", "promising", "counted"]
DEAL_KINDS = ("combo", "shift-stock", "quiet-hour")  # the kinds that may have a discount


@dataclass(frozen=True)
class Offer:
    """A kind of promotion applied to named products or categories.

    It is stored as JSON by field name, so its fields and their values are part of the file format.
    """

    kind: OfferKind
    products: tuple[str, ...]  # the anchor, then the add-on; for kind "modifier" the add-on is the modifier's name
    level: Level = "product"
    hours: tuple[int, ...] = ()  # consecutive hours of the day (0-23); empty for all day

    @property
    def key(self) -> str:
        """The stored identifier of the level and the set of products. It ignores the kind, the order and the hours."""
        return " ".join([self.level, *sorted(map(to_name_key, self.products))])

    @property
    def anchor(self) -> tuple[str, ...]:
        """The products that the targeted customers already buy."""
        return self.products[:-1]

    @property
    def anchor_label(self) -> str:
        return " + ".join(self.anchor)

    @property
    def add_on(self) -> str:
        """The product that the offer promotes."""
        return self.products[-1]


@dataclass(frozen=True)
class Candidate:
    """A scored offer, before selection and formatting."""

    offer: Offer
    evidence_grade: EvidenceGrade
    score: float  # roughly proportional to the margin involved; used for ranking only, as it is not a forecast
    deal: Deal | None = None
    rationale: str = ""  # owner-facing evidence beyond the products' basket counts
    omits_pair_counts: bool = False  # `rationale` is the whole evidence text
    is_speculative: bool = False  # the counts show no association between the products
    is_requested: bool = False  # the owner created the offer, or flagged the add-on's stock
    is_fallback: bool = False  # selected only if the list would otherwise have too few ideas or kinds


@dataclass(frozen=True)
class Idea:
    """A selected offer with its owner-facing text. It is cached as JSON by field name."""

    offer: Offer
    headline: str
    action: str  # what to do, and when
    evidence: str
    evidence_grade: EvidenceGrade
    deal: Deal | None = None
    deal_summary: str = ""  # the deal's cost, break-even point and margin
    is_own: bool = False  # created by the owner
    is_new: bool = False

    @property
    def kind(self) -> OfferKind:
        return self.offer.kind

    @property
    def products(self) -> tuple[str, ...]:
        return self.offer.products


def get_kind_label(kind: OfferKind) -> str:
    return {
        "prompt": _("Staff prompt"),
        "modifier": _("Paid extra"),
        "placement": _("Show together"),
        "combo": _("Deal"),
        "shift-stock": _("Shift stock"),
        "quiet-hour": _("Quiet hours"),
        "no-discount": _("Don't discount"),
    }[kind]


def get_evidence_grade_label(grade: EvidenceGrade) -> str:
    return {
        "confirmed": _("Confirmed pattern"),
        "promising": _("Promising: worth a trial"),
        "counted": _("Plain counts: only a trial can tell"),
    }[grade]
