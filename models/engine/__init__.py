"""The default engine: Markov chains over the noisy looks behind each answer."""
