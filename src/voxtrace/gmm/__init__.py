"""Gaussian mixtures: likelihoods, statistics, EM and MAP. Arrays in, arrays out."""
