"""Candidate generators. `posbasket.promotions.selection` selects the ideas from their output."""
