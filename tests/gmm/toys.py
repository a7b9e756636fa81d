"""Small random mixtures, and the equations written out slowly in float64."""

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from voxtrace.gmm.divergence import sample, shifted
from voxtrace.gmm.mixture import Mixture


def mixture(rng, components=16, dimensions=5):
    shape = components, dimensions
    arrays = rng.dirichlet(np.full(components, 5)), rng.normal(0, 1, shape), rng.uniform(0.5, 1.2, shape)
    return Mixture(*(array.astype(np.float32) for array in arrays))


def offsets(rng, background, *leading):
    return rng.normal(0, 0.3, (*leading, *background.means.shape)).astype(np.float32)


def speech(rng, background, frames=300, voice=None):
    return sample(shifted(background, offsets(rng, background) if voice is None else voice), frames, rng)


def log_densities(frames, background, means=None):
    means = background.means if means is None else means
    return np.log(background.weights) + norm.logpdf(frames[:, None].astype(float), means, background.deviations).sum(2)


def map_means(frames, background, relevance):
    """Paper A, eq. 1."""
    posteriors = softmax(log_densities(frames, background), axis=1)
    occupation = posteriors.sum(0)[:, None]
    observed = posteriors.T @ frames / occupation
    return occupation / (occupation + relevance) * observed + relevance / (occupation + relevance) * background.means


def mean_llr(frames, background, means, top=None):
    """Paper A, eq. 3."""
    world, speaker = log_densities(frames, background), log_densities(frames, background, means)
    best = np.argsort(-world, axis=1)[:, :top]
    return np.mean(
        logsumexp(np.take_along_axis(speaker, best, 1), 1) - logsumexp(np.take_along_axis(world, best, 1), 1)
    )
