"""Randomised trials: an offer runs on randomly assigned days, each compared with the same weekday without it."""
