"""The counts, trends and sentences that support one pairing."""
