"""Chart widgets, painted with QPainter."""
