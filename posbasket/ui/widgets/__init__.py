"""Reusable widgets and layout helpers."""
