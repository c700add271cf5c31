"""Result containers for itemsets and rules."""
