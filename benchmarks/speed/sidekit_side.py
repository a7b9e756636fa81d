"""Times SIDEKIT or S4D, in their own environment: sidekit_side.py TASK INPUTS.npz ANSWERS.npz"""

import copy
import importlib
import sys

import numpy as np
import sidekit
from timing import best


def mixture_of(given):
    mixture = sidekit.Mixture()
    mixture.w, mixture.mu, mixture.invcov = given["weights"], given["means"], given["deviations"] ** -2
    mixture.cov_var_ctl = given["deviations"] ** 2
    mixture._compute_all()
    return mixture


def em(given):
    def step():
        mixture = mixture_of(given)
        sums = copy.deepcopy(mixture)
        sums._reset()
        for frames in given["frames"]:
            mixture._expectation(sums, frames)
        mixture._maximization(sums)
        return {"weights": mixture.w, "means": mixture.mu, "deviations": mixture.invcov**-0.5}

    return step


def statistics(given):
    class InMemory(sidekit.FeaturesServer):
        def load(self, show, *_, **__):
            return given["frames"][int(show)], np.ones(given["frames"].shape[1], bool)

    mixture, index = mixture_of(given), sidekit.IdMap()
    index.leftids = index.rightids = np.arange(len(given["frames"])).astype(str).astype(object)
    index.start = index.stop = np.full(len(index.leftids), None)

    def accumulate():
        server = sidekit.StatServer(index, *given["means"].shape)
        server.accumulate_stat(ubm=mixture, feature_server=InMemory(), seg_indices=range(len(index.leftids)))
        return {"counts": server.stat0, "sums": server.stat1}

    return accumulate


def changes(given):
    s4d = importlib.import_module("s4d.segmentation")
    return lambda: {"starts": sorted(segment["start"] for segment in s4d.div_gauss(given["cepstra"]))[1:]}


if __name__ == "__main__":
    task, inputs, answers = sys.argv[1:]
    with np.load(inputs) as arrays:
        call = {"em": em, "statistics": statistics, "changes": changes}[task](dict(arrays))
    seconds, result = best(call, rounds=3)
    np.savez(answers, seconds=seconds, **result)
