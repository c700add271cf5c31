"""Assembly of receipts and lines from columns whose roles are known."""
