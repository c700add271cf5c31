"""The frequent-itemset algorithms and their shared kernels."""
