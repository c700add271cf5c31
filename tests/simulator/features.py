"""The random subset of features that defines a scenario."""

from random import Random

type Features = frozenset[str]

NUMBERINGS = ("unique-numbers", "daily-numbers", "wrapping-numbers", "reset-numbers", "no-numbers")
SCHEDULES = ("single-export", "daily", "noon-and-closing", "daily-and-weekly", "cumulative")
INDEPENDENT_PROBABILITIES = {
    "late-hours": 0.25,
    "refunds": 0.3,
    "edits": 0.3,
    "category-filter": 0.15,
    "newest-first": 0.25,
    "resaved": 0.25,
    "shuffled-imports": 0.6,
    "category-column": 0.6,
    "code-column": 0.3,
}


def draw_features(rng: Random) -> Features:
    """Return one value of each exclusive group, and each independent feature with its probability."""
    features = {name for name, probability in INDEPENDENT_PROBABILITIES.items() if rng.random() < probability}

    def add_one_of(probability: float, *names: str) -> None:
        if rng.random() < probability:
            features.add(rng.choice(names))

    add_one_of(1, *SCHEDULES)
    add_one_of(1, "imported-singly", "imported-together", "imported-in-batches")
    add_one_of(0.3, "tabs-line-times", "tabs-opening-time")
    add_one_of(0.25, "voids-marked", "voids-deleted")
    add_one_of(0.2, "rename", "retroactive-rename")
    add_one_of(0.3, "cut-adjoining", "cut-overlapping")
    add_one_of(0.5, "tax-included", "tax-added")
    add_one_of(0.4, "several-tills", "several-outlets")
    if features & {"several-tills", "several-outlets"}:
        add_one_of(1, "file-per-till", "shared-file")
        add_one_of(0.5, "till-column")
    if "several-outlets" in features:
        add_one_of(0.6, "outlet-column")
    if rng.random() < 0.15:
        features |= {"square", "unique-numbers", "seconds", "category-column"}
    else:
        add_one_of(1, *NUMBERINGS)
        add_one_of(1, "minutes", "seconds")
        if "no-numbers" not in features:
            add_one_of(0.4, "leading-zeros")
    return frozenset(features)
