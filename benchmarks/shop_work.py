"""Shop features in simulation: earlier campaigns, failures, plates, the fastest pass, and advice to stop.

    python benchmarks/shop_work.py STUDY [--seeds 20]

Each seed draws a new problem. Unless a study says otherwise, a simulated operator ranks five parts, two of them new.
"""

import argparse
import itertools

import landscapes
import numpy as np
from operators import OPERATORS, Session, geometric_mean
from problems import Problem, problems

from dialin.models import Optimiser, Outcome, Real, Space
from dialin.models.insight import WORTHWHILE

FAMILIES = [
    (landscapes.cone, 4),
    (landscapes.ridge, 3),
    (landscapes.hills, 3),
    (landscapes.tolerances, 4),
    (landscapes.weakest_link, 5),
]


def drawn(seed):
    family, dim = FAMILIES[seed % len(FAMILIES)]
    rng = np.random.default_rng([seed, 3])
    return Space({f"x{i}": Real(0, 1) for i in range(dim)}), family(rng, dim), family(rng, dim), rng


def session(problem, seed, **options):
    return Session(Optimiser(problem.space, "ranking", 5, seed, new=2, **options), problem, np.random.default_rng(seed))


def regrets(campaign, stages):
    return [campaign.problem.regret(campaign.play(parts).optimiser.recommend()) for parts in stages]


def memory(seeds):
    """The similar job has its optimum moved by 6% of each range; the misleading one is unrelated."""
    stages, curves = np.array([5, 7, 9, 13, 17, 21, 25]), {"none": [], "similar": [], "misleading": []}
    for seed in seeds:
        space, utility, unrelated, rng = drawn(seed)
        shift = 0.06 * rng.choice([-1, 1], len(space))
        for name, before in {"none": None, "similar": lambda x: utility(x + shift), "misleading": unrelated}.items():  # noqa: B023
            earlier = [session(Problem("", space, before), seed + 1).play(31).optimiser] if before else []
            curves[name].append(regrets(session(Problem("", space, utility), seed, earlier=earlier), stages))
    means = {
        name: np.array([geometric_mean(stage)[0] for stage in np.transpose(runs)]) for name, runs in curves.items()
    }
    print("parts     ", *(f"{parts:6}" for parts in stages))
    for name, curve in means.items():
        needed = np.interp(-np.log(means["none"][-2]), np.maximum.accumulate(-np.log(curve)), stages, right=np.inf)
        print(
            f"{name:10}",
            *(f"{mean:6.3f}" for mean in curve),
            f"| {needed:.1f} parts for the regret of {stages[-2]} alone",
        )


def failures(seeds, parts=40):
    """A quarter of the space fails: a slanted slab at one side, which may come close to the best recipe."""
    shares, firsts, lasts = [], [], []
    for seed in seeds:
        space, utility, _, rng = drawn(seed)
        slant = rng.standard_normal(len(space))
        edge = np.quantile(space.survey @ slant, 0.75)
        floor = utility(space.survey).min()
        problem = Problem("", space, lambda x: np.where(x @ slant > edge, floor, utility(x)))  # noqa: B023
        optimiser, made = Optimiser(space, "ranking", 5, seed, new=2), {}
        while len(made) < parts:
            options = optimiser.ask()
            fails = space.encode(options) @ slant > edge
            sound = np.flatnonzero(~fails)
            order = OPERATORS["usual"].answer("ranking", problem(options)[sound], rng)["order"]
            optimiser.tell(options, order=sound[order], failed=np.flatnonzero(fails))
            if not made:
                firsts.append(problem.regret(optimiser.recommend()))
            made |= {tuple(option.values()): failed for option, failed in zip(options, fails, strict=True)}
        shares.append(np.mean(list(made.values())[parts // 2 :]))
        lasts.append(problem.regret(optimiser.recommend()))
    print(f"failed in the second half: {np.mean(shares):.1%} (worst campaign {max(shares):.0%})")
    print(f"regret after the first question {geometric_mean(firsts)[0]:.3f}, at the end {geometric_mean(lasts)[0]:.3f}")


def plates(seeds, count=10):
    """Four plates, each with one value of the first setting, from a random start. Parts are ranked or measured."""
    for question in ("ranking", "measure"):
        rows = []
        for seed in seeds:
            space, utility, _, rng = drawn(seed)
            problem, recipes = Problem("", space, utility), []
            start = space.decode(rng.random((1, len(space))))[0]
            optimiser = Optimiser(Space(space.settings, shared=["x0"]), question, 5, seed, start=start)
            for _ in range(4):
                new = optimiser.propose(at_hand=[], count=count).new
                optimiser.tell(new, skipped=True, parts=range(len(recipes), len(recipes) + len(new)))
                recipes += new
                while asked := optimiser.review(range(len(recipes))):
                    shown = [recipes[part] for part in asked.earlier]
                    said = OPERATORS["usual"].answer(question, problem(shown), rng)
                    optimiser.tell(shown, parts=asked.earlier, **said)
            rows.append(problem.regret(optimiser.recommend()))
        print("{}: regret {:.3f} (×/÷ {:.2f})".format(question, *geometric_mean(rows)))


def fastest(seeds):
    """The fastest recipe that passes, where a fifth of the space does. It starts from one that passes with ease.

    Regret is in standard deviations of the speed. A recipe that does not truly pass is worth only the starting one.
    """
    for question, size in (("pass", 5), ("measure", 4)):
        rows = []
        for seed in seeds:
            space, utility, _, rng = drawn(seed)
            problem, sample = Problem("", space, utility), rng.random((50_000, len(space)))
            quality, slope = problem.at(sample)[:, 0], rng.standard_normal(len(space)).round(2)
            level, easy = np.quantile(quality, [0.8, 0.95])
            start = sample[np.argmax(quality > easy)]
            outcomes = {"speed": Outcome("higher", formula=" + ".join(f"{w} * x{i}" for i, w in enumerate(slope)))}
            outcomes |= {"quality": Outcome(low=level)} if question == "measure" else {}
            optimiser = Optimiser(space, question, size, seed, start=space.decode(start[None])[0], outcomes=outcomes)
            made = []
            while len(made) + size <= 25:
                made += (options := optimiser.ask())
                looks = rng.normal(problem(options)[:, 0], 0.1)
                said = (
                    {"values": {"quality": looks}}
                    if outcomes.get("quality")
                    else {"passed": np.flatnonzero(looks > level)}
                )
                optimiser.tell(options, **said)
            x = space.encode([*made, *optimiser.recommend()])
            speeds = np.where(problem.at(x)[:, 0] > level, x @ slope, start @ slope)
            short = ((sample[quality > level] @ slope).max() - speeds) / (sample @ slope).std()
            rows.append([short[0], short[:-1].min(), short[-1]])
        start, found, advised = (geometric_mean(column)[0] for column in np.transpose(rows))
        print(f"{question}, {len(made)} parts: start {start:.3f}, fastest made {found:.3f}, recommended {advised:.3f}")


def laser(seeds):
    """Five rows of five, against a grid of power and speed with the other settings as in production."""
    from dialin.controller.profiles.loading import load, shipped
    from dialin.controller.simulation.truth import Truth
    from dialin.drivers.simulators.registry import create_simulator

    profile = load(shipped()["laser"])
    job, process = profile.job, create_simulator(profile.simulator, profile.machine).process
    truth, space = Truth(process, job), job.space
    units = np.tile(space.encode([job.start]), (100, 1))
    units[:, :2] = list(itertools.product(np.linspace(0, 1, 10), repeat=2))
    grid = [recipe for recipe in space.decode(units) if space.allows(recipe)]

    def passes(recipe, rng):
        part = process.make(recipe, rng)
        return not part.failed and rng.normal(truth.utilities(np.array([part.criteria])).sum(), 0.1) >= truth.pass_level

    def seconds(recipes):
        return min((job.computed(recipe)["cut_time"] for recipe in recipes), default=np.inf)

    rows = []
    for seed in seeds:
        rng, passed = np.random.default_rng(seed), []
        outcomes = {name: table.outcome for name, table in job.outcomes.items()}
        optimiser = Optimiser(space, "pass", 5, seed, start=job.start, outcomes=outcomes)
        for _ in range(5):
            options = optimiser.ask()
            marks = [n for n, recipe in enumerate(options) if passes(recipe, rng)]
            optimiser.tell(options, passed=marks)
            passed += [options[n] for n in marks]
        (advice,) = optimiser.recommend()
        reliability = np.mean([passes(advice, rng) for _ in range(20)])
        rows.append([seconds(r for r in grid if passes(r, rng)), seconds(passed), seconds([advice]), reliability])
    on_grid, found, advised, reliability = np.transpose(rows)
    print(f"fastest that passed, median: grid {np.median(on_grid):.2f} s, dialin {np.median(found):.2f} s")
    print(f"dialin at least as fast in {(found <= on_grid).sum()} of {len(rows)} seeds")
    print(f"recommended: {np.median(advised):.2f} s, and {reliability.mean():.0%} of its coupons pass")


def stopping(seeds):
    """A campaign has converged when no worthwhile gain is left."""
    campaigns = (session(Problem("", *drawn(seed)[:2]), seed) for seed in seeds)
    report_stopping(campaigns, (7, 11, 15, 21, 27, 35))


def stopping_with_choices(seeds):
    """Choices of five, by an operator with one criterion or several. Converged: four tastes in five have no gain."""

    def choosing(problem, seed):
        return Session(Optimiser(problem.space, "choice", 5, seed), problem, np.random.default_rng(seed))

    print("one criterion")
    report_stopping((choosing(Problem("", *drawn(seed)[:2]), seed) for seed in seeds), (13, 21, 33, 49, 81))
    print("several")
    several = (choosing(problem, seed) for seed in seeds for problem in problems(True, "confirm", seed))
    report_stopping(several, (13, 21, 33, 49, 81))


def report_stopping(campaigns, stages):
    rows = []
    for campaign in campaigns:
        for parts in stages:
            optimiser = campaign.play(parts, questions=2 * parts).optimiser
            outlook, advised = optimiser.outlook(), optimiser.recommend(5 if optimiser.objectives > 1 else 1)
            gains = campaign.problem.shortfalls(advised) > WORTHWHILE
            rows.append([outlook.chance_of_gain, outlook.stop, gains.mean(), parts == stages[-1]])
    stated, stops, gains, last = np.transpose(rows)
    for low, high in itertools.pairwise([0, 0.2, 0.5, 0.8, 1.01]):
        if (inside := (low <= stated) & (stated < high)).any():
            print(f"stated {stated[inside].mean():.2f}, true {gains[inside].mean():.2f} ({inside.sum()} cases)")
    converged = gains < 0.2
    print(f"advised to stop: {stops[converged].mean():.0%} of the converged, {stops[~converged].mean():.0%} of others")
    print(f"at the end: {stops[converged & (last == 1)].mean():.0%} of the converged")


if __name__ == "__main__":
    studies = {
        study.__name__: study for study in (memory, failures, plates, fastest, laser, stopping, stopping_with_choices)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    studies[args.study](range(args.first_seed, args.first_seed + args.seeds))
