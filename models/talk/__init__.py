"""The likelihoods and posteriors of Benavoli's talk on Bayesian optimisation with preference and choice data."""
