"""Matching of receipts that occur in more than one imported file."""
