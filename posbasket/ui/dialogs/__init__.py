"""Dialogs. They are shown with `open`, which does not block, and deliver their results through callbacks."""
