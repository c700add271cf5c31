"""Writing parsed sales files to the shop file, and undoing imports."""
