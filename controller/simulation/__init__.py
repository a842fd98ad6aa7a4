"""The simulated operator, and the regret figure. Nothing else may read a simulator's hidden truth."""
