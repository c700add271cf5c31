"""Printed documents and exported tables."""
