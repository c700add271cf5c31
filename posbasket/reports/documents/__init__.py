"""The printed documents and their sections."""
