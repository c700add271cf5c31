"""Stratified significance tests for candidate pairings."""
