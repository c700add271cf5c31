"""The Ideas page."""
