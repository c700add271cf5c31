"""Detection of the header row, the table shape and the role of each column."""
