"""The main window's pages, one module or subpackage each."""
