"""Readers that turn a file into sheets of text cells."""
