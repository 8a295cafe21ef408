"""The equations of docs/model.md, with dense matrices and the whole grid. Numbers in brackets are
theirs. It covers rewards that are not all equal, with a fixed kernel or none."""
import itertools
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
from scipy import linalg, special, stats

FLAT = 1e6  # less than the page's, which dense matrices would round away
GRID = np.exp(1.1 * np.arange(-9, 25))


def fences(rewards, prior):
    """(1)"""
    ordered, count = np.sort(rewards), len(rewards)
    decile = max(count // 10, int(count >= 5))
    rare = min(decile, int(np.ceil(count**0.5 / 4)))
    low, high = ordered[[decile, -1 - decile]]
    margin = 2 * (high - low)
    if prior and prior.is_history:
        margin = max(margin, 4 * prior.typical - abs(ordered[(count - 1) // 2] - prior.level))
    return np.array([min(low - margin, ordered[rare]), max(high + margin, ordered[-1 - rare])])


def faded(rewards, freedom):
    return rewards / (1 + freedom / 20)


def moderated(scatters, freedoms, pattern, likeness, tasks, guess, wider=1):
    """(5)"""
    weights, total = 1 / (freedoms + 10), min(freedoms.sum(), tasks - 1)
    pooled = weights @ (likeness * scatters / pattern) / max(weights @ freedoms, 1e-300)
    usual = (total * pooled + faded(2, total) * guess) / (total + 2)
    expected = pattern * usual * wider
    borrowed = np.where(scatters > freedoms * expected, 10, faded(100, freedoms))
    return (scatters + borrowed * expected) / (freedoms + borrowed)


def student(offset, spread):
    """h of (10)"""
    return stats.t.pdf(offset, 4, scale=spread)


def on_grid(offset):
    return 1.1 * student(offset, 1.1)


def read_prior(document):
    summary = document["settings"]["prior"]
    if summary is None:
        return None
    rows = [entry["prior"] for entry in document["entries"] if entry["type"] == "arm"]

    def field(name):
        return np.array([row[name] for row in rows], float) / summary["noise"]

    return SimpleNamespace(
        level=summary["level"], typical=summary["noise"], is_history=summary["from_history"],
        standing=field("mean") - summary["level"] / summary["noise"], factors=field("factors"),
        error=field("mean_error") ** 2, residual=field("residual") ** 2, noise=field("noise") ** 2)


class Rewards:
    """(1) to (9). `seats` and `teams` say whose each reward is, and on which task."""

    def __init__(self, arms, tasks, rewards, prior, reward_range, sign):
        self.rewards, self.prior, self.range, self.sign = rewards, prior, reward_range, sign
        self.tried, self.sitters = np.unique(arms, return_inverse=True)
        self.seats = np.eye(len(self.tried))[self.sitters]
        self.teams = [np.flatnonzero(tasks == task) for task in np.unique(tasks)]
        self.shared = [team for team in self.teams if len(team) > 1]
        self.counts = self.seats.sum(0)
        self.split(reward_range)
        self.weigh_arms()
        self.find_noise()
        self.within, self.effects = self.totals, np.zeros((len(self.teams), len(rewards)))
        self.values = self.means
        self.covariance = np.diag(self.totals / self.counts)
        if self.shared:
            self.share_tasks()
        self.usual = self.counts @ self.totals / len(rewards)
        self.freedom = max(len(rewards) - len(self.tried) - max(len(self.shared) - 1, 0), 0)

    def split(self, reward_range):
        self.fences = low, high = fences(self.rewards, self.prior)
        self.shifts, shifted = np.zeros(len(self.teams)), self.rewards.copy()
        for index, team in enumerate(self.teams):
            ordered, size = np.sort(self.rewards[team]), len(team)
            if size > 1:
                self.shifts[index] = (max(ordered[(size - 1) // 2] - high, 0) +
                                      min(ordered[size // 2] - low, 0))
            shifted[team] -= self.shifts[index]
        median = np.sort(self.rewards)[(len(shifted) - 1) // 2]
        far = abs(self.rewards - median) > 30 * (abs(median) + high - low)
        self.peculiar = far & (not reward_range and len(set(self.sitters[far])) == 1)
        self.slips = self.peculiar & (far.sum() == 1)
        kept = np.where(self.slips, median, shifted.clip(low, high))  # (2)
        self.excesses, self.centre, self.scale = shifted - kept, kept.mean(), kept.std(ddof=1)
        self.y = (kept - self.centre) / self.scale  # (3)
        self.means = self.y @ self.seats / self.counts

    def weigh_arms(self):
        """(4)"""
        merits = self.sign * self.means
        better = self.y[(merits >= np.sort(merits)[len(merits) // 2] - 1e-12)[self.sitters]]
        bests = np.array([max(self.sign * self.y[own > 0]) for own in self.seats.T])
        lags = (self.sign * better.mean() - bests) / max(8 * better.std(), 1e-300)
        self.likeness = np.maximum(np.maximum(lags, 1) ** -4, 0.01 ** (self.counts - 1))
        self.likeness[:] = self.likeness if better.std() > 1e-12 else 1
        shrink = self.likeness[self.sitters] ** 0.5
        self.drawn_in = better.mean() + shrink * (self.y - better.mean())
        cut_off = np.mean(abs(self.excesses) * ~self.peculiar * shrink)
        self.spread = self.drawn_in.var(ddof=1) + (cut_off / self.scale) ** 2

    def find_noise(self):
        pattern, wider = np.ones(len(self.tried)), 1
        if self.prior:  # (6)
            pattern = self.prior.noise[self.tried] + 1e-4
            weights = (self.counts - 1) / (self.counts + 9)
            wider = np.maximum(weights @ self.counts / max(weights.sum(), 1e-300) / self.counts, 1)
        self.scatters = (self.y - self.means[self.sitters]) ** 2 @ self.seats
        self.totals = moderated(self.scatters, self.counts - 1, pattern, self.likeness,
                                len(self.teams), self.spread / np.average(pattern, 0, self.counts),
                                wider**0.5)
        clipped = (abs(self.excesses) > 0) @ self.seats
        self.totals += clipped * (2 * self.means / self.counts) ** 2 / (self.counts + 9)

    def noise_within(self, y):
        """σᵢ² of (7)"""
        pattern, prior = self.totals, self.prior
        if prior and prior.is_history:
            share = (prior.residual + (prior.factors**2).sum(1) + 1e-4) / (prior.noise + 1e-4)
            pattern = pattern * share[self.tried]
        members = np.array([np.isin(np.arange(len(y)), team) for team in self.teams], float).T
        weights, sizes = 1 / pattern[self.sitters], members @ members.sum(0)
        design = np.hstack([self.seats, members])
        fit, _, rank, _ = np.linalg.lstsq(design * weights[:, None] ** 0.5, y * weights**0.5, 1e-9)
        freedoms = (1 - weights / (members @ (weights @ members))) @ self.seats
        freedoms = freedoms.clip(0) * (1 - 1 / np.maximum((sizes > 1) @ self.seats, 1))
        freedoms *= (len(y) - rank) / max(freedoms.sum(), 1e-300)
        scatter = sum(np.var(y[team]) * len(team) for team in self.teams)
        free = len(y) - len(self.teams)
        of_totals, of_pattern = ((1 - 1 / sizes) @ x[self.sitters] for x in (self.totals, pattern))
        guess = min(scatter * free + 2 / (1 + free / 20) * of_totals, (free + 2) * of_totals)
        noises = moderated((y - design @ fit) ** 2 @ self.seats, freedoms, pattern, self.likeness,
                           len(self.teams), guess / ((free + 2) * of_pattern) / 2)
        return noises + self.totals / (self.counts + 2) / 4

    def are_contests(self):
        means = np.array([self.y[team].mean() for team in self.shared])
        decided = np.array([np.ptp(self.y[team]) > 0 and self.scatters[self.sitters[team]].any()
                            for team in self.shared])
        alike = abs(means - np.median(means[decided] if decided.any() else 0)) < 1e-3
        return (alike & decided).sum() >= 8 * (1 + (~alike).sum())

    def share_tasks(self):
        y, arm_count, are_contests = self.y.copy(), len(self.tried), self.are_contests()
        for team in self.shared if are_contests else ():  # (8)
            y[team] *= (1 - 1 / len(team)) / (1 - 1 / arm_count)
        self.within = self.noise_within(y)
        covariance = np.diag(self.totals[self.sitters])
        for index, team in enumerate(self.teams):
            if len(team) > 1:
                own, totals = self.within[self.sitters[team]], self.totals[self.sitters[team]]
                effect = max((totals / own - 1).sum(), 0) / (1 / own).sum()
                effect = effect * (1 + 8 / len(self.teams)) + FLAT * are_contests
                covariance[np.ix_(team, team)] = np.diag(own) + effect  # (7)
                self.effects[index, team] = effect * np.linalg.inv(np.diag(own) + effect).sum(0)
        weighted = np.linalg.solve(covariance, self.seats)
        self.covariance = np.linalg.inv(self.seats.T @ weighted + are_contests * FLAT)
        self.values = self.covariance @ weighted.T @ y


@dataclass
class Component:
    weight: float
    mean: np.ndarray
    covariance: np.ndarray
    other_units: float


class Model:
    """(9) to (15)"""

    def __init__(self, seen, kernel, arm_count):
        self.seen, self.prior = seen, seen.prior
        self.freedom = seen.freedom + len(seen.tried) + 1
        self.kernel, self.zero_row = np.zeros((arm_count, 0)), None
        if kernel is not None:
            varies = kernel.std(0) > 1e-12
            unit = kernel.std(0)[varies] * np.sqrt(varies.sum())
            self.kernel = (kernel - kernel.mean(0))[:, varies] / unit
            if not kernel[:, ~varies].any():
                self.zero_row = -kernel.mean(0)[varies] / unit
        self.standing = self.prior.standing if self.prior else np.zeros(arm_count)
        self.factors = self.prior.factors if self.prior else np.zeros((arm_count, 0))
        self.usual_standing = np.average(self.standing[seen.tried], weights=seen.counts)
        self.scatter = (seen.freedom + 2) * (seen.usual + self.unshown_noise())
        self.components = self.mix()

    def level_miss(self):
        return (self.seen.centre - self.prior.level) / self.prior.typical - self.usual_standing

    def unshown_noise(self):
        """U of (9)"""
        seen, prior = self.seen, self.prior
        if not (prior and prior.is_history):
            return 0
        past = np.average(prior.noise[seen.tried], weights=seen.counts) + 1e-4
        reach = np.ptp(seen.range) / prior.typical if seen.range else 15
        chance = self.level_miss() ** 2 / past + past / reach**2
        return (max(past * (prior.typical / seen.scale) ** 2 - seen.usual, 0) *
                special.expit(np.log(20) - len(seen.y) * chance))

    def solve(self, slope, own, factors, kernels, function):
        """(13), for arrays of b and k. The joint of μ and, last, φ = function·θ."""
        rows = np.column_stack([np.ones(len(own)), self.standing, self.factors, self.kernel])
        rows = np.vstack([rows, function])
        variances = np.column_stack([np.full(len(factors), FLAT), np.full(len(factors), slope),
                                     *[factors] * self.factors.shape[1],
                                     *[kernels] * self.kernel.shape[1]])
        joint = (rows * variances[:, None, :]) @ rows.T + np.diag([*own, 0])
        seen = self.seen
        cross = joint[:, seen.tried]
        total = cross[:, :, seen.tried] + seen.covariance / seen.usual
        gains = np.linalg.solve(total, cross)
        fitted = np.linalg.solve(total, np.tile(seen.values, (len(total), 1))[:, :, None])[:, :, 0]
        noise = (self.scatter + fitted @ seen.values) / self.freedom
        likelihood = -(np.linalg.slogdet(total)[1] + self.freedom * np.log(noise)) / 2
        covariance = noise[:, None, None] * (joint - cross.transpose(0, 2, 1) @ gains)
        return SimpleNamespace(likelihood=likelihood, noise=noise, mean=seen.values @ gains,
                               covariance=covariance, m=(seen.values @ gains)[:, -1:],
                               v=covariance[:, -1, -1:])

    def unrelated(self, own):
        """(11, 13). Like `trusted`, it gives a solution with a column for each hypothesis."""
        prior, seen, has_kernel = self.prior, self.seen, self.kernel.size > 0
        kernels = 0.5 * GRID if has_kernel else np.zeros(1)
        chance = np.full(len(kernels), 5 / 95 if prior else 1)
        if not has_kernel:
            chance = chance * on_grid(np.log(own / 0.5))
        else:
            chance = (chance * on_grid(np.log(GRID)) *
                      on_grid(np.log(own / (0.05 + 0.1 * kernels))))
        zero_row = np.zeros(self.kernel.shape[1]) if self.zero_row is None else self.zero_row
        fit = self.solve(own, np.full(len(self.standing), own), 0 * kernels, kernels,
                         [1, 0, *np.zeros(self.factors.shape[1]), *zero_row])
        fit.weights = (fit.likelihood + np.log(chance))[:, None]
        fit.pinned, fit.slack = fit.m, np.inf + fit.v
        if self.zero_row is not None:
            origin = -seen.centre / seen.scale
            odds = (stats.norm.logpdf(origin, fit.m, np.sqrt(fit.v)) -
                    stats.norm.logpdf(origin, fit.m, np.sqrt(fit.v + origin**2 + 1)))
            fit.weights = fit.weights + np.log(0.5) + odds * [0, 1]
            fit.pinned, fit.slack = np.array([0, origin]), np.array([np.inf, 0])
        return fit

    def trusted(self, own):
        """(12, 13)"""
        prior, seen = self.prior, self.seen
        has_factors, has_kernel = self.factors.size > 0, self.kernel.size > 0
        of_factors, of_kernel = np.array([*itertools.product(GRID if has_factors else [1],
                                                             GRID if has_kernel else [1])]).T
        owns = (own * prior.residual + prior.error +
                0.05 * (self.standing - self.usual_standing) ** 2)
        fit = self.solve(FLAT, owns, 0.05 * of_factors,
                         0.2 * np.mean(0.05 * prior.residual + prior.error) * of_kernel,
                         np.eye(2 + self.factors.shape[1] + self.kernel.shape[1])[1])
        deviation = np.sqrt(fit.noise)[:, None]
        gains = np.hstack([-3 + 0.55 * np.arange(17) + 0 * deviation,
                           np.log(prior.typical / seen.scale / deviation)])
        chance = np.array([0.55] * 17 + [20 * student(self.level_miss(), 1) / student(0, 1)])
        chance = chance * student(gains, 1.1)
        chance /= chance.sum(1, keepdims=True)
        beta = (np.log(of_factors)[:, None] - 2 * gains) * has_factors
        chance *= on_grid(np.log(own / 0.05) - 2 * gains)
        chance *= on_grid(beta) if has_factors else 1
        chance *= on_grid(np.log(of_kernel))[:, None] if has_kernel else 1
        fit.pinned = np.exp(gains) * deviation
        fit.slack = (1.1 / 4 * fit.pinned) ** 2
        fit.weights = (fit.likelihood[:, None] + np.log(chance) +
                       stats.norm.logpdf(fit.pinned, fit.m, np.sqrt(abs(fit.v) + fit.slack)) -
                       stats.norm.logpdf(0, 0, np.sqrt(FLAT) * deviation))
        return fit

    def merge(self, fit, best):
        """(14), or None where no shape counts."""
        counts = special.logsumexp(fit.weights, 1) > best - 6
        weights = np.exp(fit.weights - best) * counts[:, None]
        if not counts.any():
            return None
        shares = weights / weights.sum()
        response = fit.covariance[:, :-1, -1]
        sharpness = 1 / (fit.v + fit.slack)
        means = (fit.mean[:, None, :-1] +
                 ((fit.pinned - fit.m) * sharpness)[:, :, None] * response[:, None, :])
        mean = np.einsum("sh,shi->i", shares, means)
        covariance = (np.einsum("s,sij->ij", shares.sum(1), fit.covariance[:, :-1, :-1]) -
                      np.einsum("s,si,sj->ij", (shares * sharpness).sum(1), response, response) +
                      np.einsum("sh,shi,shj->ij", shares, means - mean, means - mean))
        return Component(weights.sum(), mean, covariance + self.untried(),
                         shares[:, :17].sum())

    def untried(self):
        """(15)"""
        seen = self.seen
        reach = max(seen.scale * seen.spread**0.5, abs(seen.centre))
        reach = np.ptp(seen.range) / 2 if seen.range else reach
        variance = (reach / seen.scale * 0.5 ** (len(seen.tried) - 1)) ** 2 * (len(seen.tried) < 10)
        return np.diag(variance * ~np.isin(np.arange(len(self.standing)), seen.tried))

    def mix(self):
        owns = (0.05 if self.kernel.size else 0.5) * GRID
        fits = [self.unrelated(own) for own in owns]
        fits += [self.trusted(own) for own in (0.05 * GRID if self.prior else ())]
        best = max(special.logsumexp(fit.weights, 1).max() for fit in fits)
        found = [each for fit in fits if (each := self.merge(fit, best))]
        found = [each for each in found if each.weight >= sum(c.weight for c in found) / np.e**6]
        total = sum(each.weight for each in found)
        for each in found:
            each.weight /= total
        return found


class Reference:
    """(16) to (20). `document` is the whole schedule, and `rewards` has one for each round."""

    def __init__(self, document, rewards, task_count=None):
        settings, entries = document["settings"], document["entries"]
        arms = [entry for entry in entries if entry["type"] == "arm"]
        rounds = [entry for entry in entries if entry["type"] == "round"]
        self.ids = [entry["arm"] for entry in arms]
        self.sign = 1 if settings["goal"] == "maximize" else -1
        seen = self.seen = Rewards(
            np.array([self.ids.index(entry["arm"]) for entry in rounds]),
            np.array([entry["task"] or f"round {entry['round']}" for entry in rounds]),
            np.array(rewards, float), read_prior(document), settings["reward_range"], self.sign)
        kernel = np.array([arm["kernel"] for arm in arms], float) if "kernel" in arms[0] else None
        self.inside = np.minimum(seen.y - min(seen.drawn_in), max(seen.drawn_in) - seen.y).clip(0)
        self.model = Model(seen, kernel, len(arms))
        self.limits = settings["reward_range"] or sorted([-self.sign * np.inf, self.ceiling()])
        self.mean = sum(each.weight * each.mean for each in self.model.components)
        self.places = np.full(len(arms), len(seen.tried))
        self.places[seen.tried] = np.arange(len(seen.tried))
        self.slip = self.by_arm((seen.excesses * seen.slips) @ seen.seats / seen.counts, 0)
        self.open, self.known, self.noise = 1, 0, 0
        self.level = np.sqrt((seen.shifts**2).sum()) / len(seen.shifts)
        if task_count:
            self.fix_tasks(task_count)

    def by_arm(self, of_tried, otherwise):
        return np.append(of_tried, otherwise)[self.places]

    def fix_tasks(self, tasks):
        """(19), where no arm had a task twice."""
        seen = self.seen
        surprises = seen.y - self.mean[seen.tried][seen.sitters]
        effects = seen.shifts + seen.scale * seen.effects @ surprises
        rest = seen.rewards.copy()
        for team, effect in zip(seen.teams, effects):
            rest[team] -= effect
        unseen = 1 - len(seen.teams) / tasks
        within = self.by_arm(seen.within, seen.usual)
        self.open = 1 - self.by_arm(seen.counts, 0) / tasks
        self.known = ((self.by_arm(rest @ seen.seats, 0) + effects.sum()) / tasks +
                      (unseen - self.open) * seen.shifts.mean())
        self.noise = seen.scale * np.sqrt(within * self.open / tasks)
        of_effects = np.maximum(self.by_arm(seen.totals, seen.usual) - within, 0)
        self.level = np.sqrt(unseen * (self.level**2 + seen.scale**2 * of_effects / tasks))

    def body(self, means):
        """β: given each end of the range in turn, by its mean and deviation."""
        seen = self.seen
        variance = sum(each.weight * (each.covariance.diagonal() + (each.mean - self.mean) ** 2)
                       for each in self.model.components)
        mean = seen.centre + seen.scale * self.mean + seen.shifts.mean()
        deviation = seen.scale * variance**0.5
        for low, high in ((self.limits[0], np.inf), (-np.inf, self.limits[1])):
            over = np.maximum(np.maximum(low - mean, mean - high), 0)
            mean = np.clip(mean, low, high)
            mean = mean + np.where(np.isinf(high), -1, 1) * deviation * over / (deviation + over)
            kept = stats.truncnorm((low - mean) / deviation, (high - mean) / deviation, mean,
                                   deviation)
            mean, deviation = kept.mean(), kept.std()
        return np.clip(mean + deviation * (means - self.mean) / variance**0.5, *self.limits)

    def ceiling(self):
        """(18)"""
        seen, span = self.seen, np.ptp(self.seen.drawn_in)
        chances = len(seen.tried) + 4 * seen.likeness @ seen.scatters / span**2
        best = (max(self.sign * seen.drawn_in) + span * 2 ** (10 - chances) +
                (4 + 40 * max(self.novelty(self.sign))) * self.inside.mean())
        excess = max(self.sign * seen.excesses * seen.likeness[seen.sitters] ** 0.5)
        return seen.centre + self.sign * (seen.scale * best + max(excess, 0) +
                                          np.linalg.norm(seen.shifts))

    def own_shares(self):
        seen = self.seen
        alone = (len(seen.teams) - len(seen.shared)) / len(seen.y)
        return self.by_arm(alone + (1 - alone) * np.minimum(seen.within / seen.totals, 1), 1) ** 0.5

    def novelty(self, side):
        """(17)"""
        standing = side * self.model.standing
        tried = standing[self.seen.tried]
        beyond = (standing - max(tried)).clip(0)
        share = beyond**2 / np.maximum(np.ptp(standing) * (beyond + np.ptp(tried)), 1e-300)
        return share * sum(each.weight * each.other_units for each in self.model.components)

    def surprise(self):
        """(18)"""
        seen = self.seen
        reach = seen.scale * min(self.inside.mean(), seen.usual**0.5)
        reach += min(max(abs(seen.excesses) * seen.likeness[seen.sitters] ** 0.5), 15 * reach)
        reach *= np.average(self.own_shares()[seen.tried], weights=seen.counts)
        return 0 if seen.range else 15 * reach / (1 + (len(seen.y) / 40) ** 2)

    def tail(self, side, body):
        """(16, 17): each arm's mean and variance, and its distance from the end."""
        seen, count = self.seen, len(self.seen.y)
        counts, likeness = self.by_arm(seen.counts, 0), self.by_arm(seen.likeness, 1)
        excesses = np.maximum(side * seen.excesses, 0) * ~seen.slips
        shared = excesses * ~seen.peculiar * seen.likeness[seen.sitters] ** 0.5
        total = counts + 10 * likeness
        mean, squares = ((self.by_arm(excesses**power @ seen.seats, 0) +
                          10 * likeness * np.mean(shared**power)) / total for power in (1, 2))
        squares += 2 * mean * np.maximum(side * (seen.fences[int(side > 0)] - body), 0)
        end, share, further = self.limits[int(side > 0)], 1, 0
        if not seen.range:
            end = seen.centre + side * (seen.scale * max(side * seen.drawn_in) +
                                        shared.sum() / max(np.count_nonzero(shared), 1))
            share, further = self.own_shares(), 40 * seen.scale * self.inside.mean()
            further = min(further, -side * end) if side * end < 1e-9 * seen.scale else further
        distance = np.maximum(side * (end - body), 0)
        unseen = likeness * share * distance / (counts + count**0.5 + 20 * bool(seen.prior))
        unseen += self.novelty(side) * np.maximum(side * (end - body) + further, 0)
        variance = np.maximum(squares - mean**2, 0) / (total + 1) + unseen**2 / 2
        own = self.by_arm(seen.centre + seen.scale * seen.means + seen.shifts.mean(), 0)
        lent = (1 - likeness) * np.maximum(side * (own - body), 0) / (counts + 1)
        return mean + unseen / 2 + counts * lent, variance + counts * lent**2, distance

    def draw_means(self, random, count, freedom):
        parts = []
        for component in self.model.components:
            values, vectors = linalg.eigh(component.covariance)
            size = round(component.weight * count)
            normals = random.normal(size=(size, len(values))) * np.sqrt(values.clip(0))
            stretch = np.sqrt(freedom / random.chisquare(freedom, (size, 1)))
            parts.append(component.mean + stretch * normals @ vectors.T)
        return np.vstack(parts)

    def answer(self, count=200_000):
        """(18, 20): the estimates, and rows of draws of all arms' results."""
        random, seen = np.random.default_rng(0), self.seen
        normal = self.draw_means(random, count // 2, 1e9)
        expected = self.body(np.vstack([normal, 2 * self.mean - normal])).mean(0)
        bodies = self.body(self.draw_means(random, count, 6 + len(seen.y) / len(self.ids) / 100))
        estimates = expected + self.slip * (self.sign * self.slip < 0)
        results = bodies + self.slip * random.integers(2, size=bodies.shape)
        for side in (1, -1):
            mean, variance, distance = self.tail(side, expected)
            spread = np.minimum(np.sqrt(variance) / np.maximum(3 * mean, 1e-300), 0.55)
            drawn = mean * (1 + spread * (random.normal(size=bodies.shape) - spread)).clip(0) ** 3
            if seen.range:
                drawn *= 1 - side * (bodies - expected) / np.maximum(distance, mean)
            estimates, results = estimates + side * mean, results + side * drawn
        surprised = random.integers(16 * len(self.ids), size=(len(results), 1))
        arms = np.arange(len(self.ids))
        surprises = self.surprise() * (1.0 * (surprised == arms) - (surprised == arms + len(arms)))
        results = self.known + self.open * results + self.noise * random.normal(size=bodies.shape)
        results += self.level * random.normal(size=(len(bodies), 1))
        return (np.clip(self.known + self.open * estimates, *self.limits),
                results.clip(*self.limits) + self.open * surprises)
