"""The Bought together page."""
