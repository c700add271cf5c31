"""Data types and utilities used by every other package. This package imports none of them."""
