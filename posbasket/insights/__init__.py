"""Statistically significant product pairings, and product suggestions for a cart."""
