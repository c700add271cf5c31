"""Read queries over the stored receipts, and the per-day cache behind them."""
