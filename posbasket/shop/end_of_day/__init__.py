"""Finding and importing new exports in the export directory."""
