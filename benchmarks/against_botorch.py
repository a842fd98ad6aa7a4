"""Laplace's approximation beside BoTorch's PairwiseGP, on the same pairs and at the same fixed hyperparameters.

    pip install torch==2.13.0 botorch==0.18.1 .      # in an environment of its own
    python benchmarks/against_botorch.py

The exit status is 1 if a mean, a covariance or the log evidence differs by more than 1e-3.
"""

import math
import sys
from pathlib import Path

import numpy as np
import torch
from botorch.models.pairwise_gp import PairwiseGP, PairwiseLaplaceMarginalLogLikelihood
from gpytorch.kernels import MaternKernel, ScaleKernel

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from exact_posteriors import evidence_of

from dialin.models import Real, Space
from dialin.models.kernel import Kernel
from dialin.models.prior import Hypothesis
from dialin.models.talk.features import Problem
from dialin.models.talk.hyperparameters import Fixed
from dialin.models.talk.laplace import laplace

TOLERANCE = 1e-3
VARIANCE = 4.0


def theirs(x, pairs, lengths, new):
    kernel = ScaleKernel(MaternKernel(nu=2.5, ard_num_dims=len(lengths))).double()
    model = PairwiseGP(torch.tensor(x), torch.tensor(pairs), covar_module=kernel, xtol=1e-10, maxfev=10_000)
    kernel.base_kernel.lengthscale, kernel.outputscale = torch.tensor(lengths), VARIANCE
    model.set_train_data(torch.tensor(x), torch.tensor(pairs), update_model=True)
    model.train()
    evidence = PairwiseLaplaceMarginalLogLikelihood(model.likelihood, model)(
        model(*model.train_inputs), model.comparisons
    )
    posterior = model.eval().posterior(torch.tensor(new)).distribution
    return [each.detach().numpy() for each in (posterior.mean, posterior.covariance_matrix, evidence)]


def ours(space, x, pairs, lengths, new):
    """BoTorch's likelihood is Φ(difference / √2), so one look's noise is 1."""
    kernel = Kernel(space.categorical, 1 / lengths, np.full(len(lengths), 1 / len(lengths)), local=VARIANCE)
    looks = evidence_of(space, [("best", x[pair], {"chosen": [0]}) for pair in pairs]).judgements()
    fit = laplace(Problem(looks, Fixed(Hypothesis(kernel, 1.0, 0.0))))
    (function,) = fit.gaussian.functions
    return function.mean(new), function.covariance(new, new), fit.log_evidence


def main():
    print("| Settings | Pairs | Largest mean | Difference in means | In covariances | In log evidence |")
    print("|---" * 6 + "|")
    worst = 0.0
    for settings, count in [(1, 10), (2, 40), (6, 100)]:
        rng, space = np.random.default_rng(count), Space({f"x{d}": Real(0, 1) for d in range(settings)})
        x, new = space.snap(rng.random((count + 1, settings))), rng.random((50, settings))
        pairs = np.array([[rng.integers(n), n] for n in range(1, len(x))])
        looks = rng.normal(2 * np.sin(5 * x).sum(axis=1)[pairs] / math.sqrt(settings), 1)
        pairs = np.take_along_axis(pairs, np.argsort(-looks), axis=1)
        lengths = rng.uniform(0.2, 0.4, settings) * math.sqrt(settings)
        mine, peer = ours(space, x, pairs, lengths, new), theirs(x, pairs, lengths, new)
        gaps = [np.abs(a - b).max() for a, b in zip(mine, peer, strict=True)]
        print(f"| {settings} | {count} | {np.abs(mine[0]).max():.2f} |", *(f"{gap:.1e} |" for gap in gaps))
        worst = max(worst, *gaps)
    sys.exit(int(not worst <= TOLERANCE))


if __name__ == "__main__":
    main()
