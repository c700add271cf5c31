"""Promotion ideas: candidate generation, selection, break-even calculations and randomised trials."""
