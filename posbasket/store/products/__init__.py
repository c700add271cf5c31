"""The product catalogue, derived from till items and the owner's edits."""
