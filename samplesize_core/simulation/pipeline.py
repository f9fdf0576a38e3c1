"""The general pipeline, which defines every answer: draw, observe, fit, evaluate."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..estimators.protocol import Start
from ..estimators.solver import build_null_start
from ..numerics import Array
from ..observation.follow_up import swap_causes
from ..observation.protocol import Sample
from ..outcomes.glm import GlmFamily
from ..outcomes.protocol import Likelihood
from .evaluation import PredictionEvaluator
from .replicates import Replicates
from .sampler import Layout, Sampler
from .smoothing import SIGNAL_SCORE, compute_signal_score

_BATCH_WORK = 0.012  # core-seconds: enough to hide Python's overhead, and to stay in the cache
_MAX_BATCH_FACTOR = 6  # for fits that make more calls than a logistic one


class Models(NamedTuple):
    """One row for each fit."""

    rows: Array  # coefficients, or the predictions of a model that has none
    separated: Array
    selected: Array | None
    passes: float  # over the data, for the average row

    def pool(self, count: int) -> "Models":
        """Average each run of `count` fits, as Rubin's rules do."""
        if count == 1:
            return self

        def average(values: Array) -> Array:
            return values.reshape(-1, count, *values.shape[1:]).mean(axis=1)

        selected = None if self.selected is None else average(self.selected)
        return Models(
            average(self.rows), average(self.separated) > 0, selected, count * self.passes
        )


class Pipeline(Sampler):
    """Runs any combination. Every study has its own patients, and is fitted from its data alone."""

    route = "pipeline"
    keeps_coefficients = False  # whether a column of them takes the place of their evaluation

    def simulate_batch(
        self, n: int, group_size: int, streams: Sequence[np.random.Generator]
    ) -> Replicates:
        streams = [rng for rng in streams for _ in range(group_size)]
        x = self.data_model.covariates.draw(streams, n)
        family, eta = self.data_model.family, self.draw_eta(x, streams)
        sample = self.draw_outcomes(x, eta, 1, streams)
        models = self.fit(self.observe(sample, streams), streams[0])
        columns = self.evaluate(models)
        if isinstance(family, GlmFamily) and not self.estimator.is_parametric:
            columns[SIGNAL_SCORE] = compute_signal_score(
                *family.compute_true_score(sample, eta), eta
            )
        return Replicates(columns, 1, len(streams) * self.estimate_work(n, 1, models.passes))

    def draw_eta(self, x: Array, streams: Sequence[np.random.Generator]) -> Array:
        """The true linear predictor: (G, 1, n)."""
        eta = self.data_model.compute_eta(x)
        for process in self.data_model.observation:
            eta = process.add_effects(eta, streams)
        return eta

    def draw_outcomes(
        self, x: Array, eta: Array, set_count: int, streams: Sequence[np.random.Generator]
    ) -> Sample:
        draw, pairs = self.data_model.family.draw_outcomes, zip(eta, streams, strict=True)
        return Sample(x, np.array([draw(each[0], set_count, rng) for each, rng in pairs]))

    def observe(self, sample: Sample, streams: Sequence[np.random.Generator]) -> Sample:
        for process in self.data_model.observation:
            sample = process.observe(sample, streams)
        return sample

    def fit(
        self,
        sample: Sample,
        rng: np.random.Generator,
        build_start: Callable[[Likelihood], Start] | None = None,
    ) -> Models:
        """One model for each study: cause-specific with a competing event, pooled if imputed."""
        models = self._fit_equation(sample, rng, build_start)
        if sample.competing is not None:
            other = self._fit_equation(swap_causes(sample), rng, None, falls_back=True)
            rows, passes = np.hstack([models.rows, other.rows]), models.passes + other.passes
            models = models._replace(rows=rows, passes=passes)
        return models.pool(sample.imputation_count)

    def _fit_equation(
        self,
        sample: Sample,
        rng: np.random.Generator,
        build_start: Callable[[Likelihood], Start] | None,
        falls_back: bool = False,
    ) -> Models:
        """With `falls_back`, a separated fit is replaced by the model without predictors."""
        model = self.data_model
        likelihood = model.family.build_likelihood(sample)
        start = (build_start or self.build_null_start)(likelihood)
        fits = self.estimator.fit(likelihood, start._replace(terms=model.covariates.terms), rng)
        separated = (fits.separated | likelihood.is_degenerate()).ravel()
        if isinstance(self.evaluator, PredictionEvaluator):
            rows = np.array([predict(self.evaluator.x) for predict in fits.predictors])
            return Models(rows, separated, None, fits.passes)
        beta = fits.coefficients
        if falls_back:
            beta = np.where(fits.separated[..., None], likelihood.fit_null_model(), beta)
        rows = likelihood.build_models(beta).reshape(len(separated), -1).astype(float)
        selected = None if fits.selected is None else fits.selected.reshape(len(separated), -1)
        return Models(rows, separated, selected, fits.passes)

    def build_null_start(self, likelihood: Likelihood) -> Start:
        return build_null_start(likelihood, self.data_model.has_categories)

    def evaluate(self, models: Models) -> dict[str, Array]:
        """One row for each study."""
        if self.keeps_coefficients:
            columns = {"coefficients": models.rows, "separated": models.separated}
        else:
            columns = self.evaluator.evaluate_fits(models.rows, models.separated, self.metrics)
        if not self.keep_models:
            columns.pop("model", None)
        return columns if models.selected is None else columns | {"selected": models.selected}

    def plan_layout(self, n: int, count: int) -> Layout:
        work = self.estimate_work(n, 1, 3 * self.estimator.passes * self._fit_count)
        return self.divide_into_batches(n, count, 1, work, 1)

    def divide_into_batches(
        self, n: int, group_count: int, group_size: int, work: float, sample_count: int
    ) -> Layout:
        """For groups that each cost `work`, and hold `sample_count` samples of predictors."""
        calls = self.estimator.passes / 6 * min(self._pass_cost, 4) * self._fit_count
        calls *= 1 if self.estimator.is_parametric else _MAX_BATCH_FACTOR
        limit = _BATCH_WORK * min(calls * (1 + self.data_model.has_categories), _MAX_BATCH_FACTOR)
        batch_count = math.ceil(group_count / max(limit // work, 1))
        batch_count += batch_count == 1 and group_count * work > limit / 3
        batch_size = math.ceil(group_count / (batch_count + batch_count % 2 * (batch_count > 1)))
        width = 12 * min(self._pass_cost, 10) * group_size
        width += 4 * (self.data_model.parameters + 1) * sample_count
        chunks = 600 * (self.estimator.passes > 100)  # of resamples or folds
        return Layout(group_count, group_size, batch_size, work, n * (batch_size * width + chunks))

    def estimate_work(self, n: int, set_count: int, passes: float) -> float:
        """Nominal core-seconds for one sample with `set_count` sets of outcomes."""
        q, cost = self.data_model.parameters + 1, self._pass_cost
        row_cost = 1 if getattr(self.data_model.family, "has_dispersion", False) else 4 + 3 * cost
        evaluation = 4000 + self.evaluator.row_count * (row_cost + 4 * len(self.metrics) + q / 20)
        if self.evaluator.row_count and cost > 1:  # each metric has tables of its own to visit
            evaluation += 2e4 * (1 + len(self.metrics))
        one_pass = n * (0.8 * cost + q / 22) + cost * (150 + q * q / 20)
        study = 4 * n * cost + passes * one_pass + evaluation
        observing = sum(each.estimate_work(n, q - 1) for each in self.data_model.observation)
        fitting = set_count * self._fit_count * self.estimator.estimate_work(n, q - 1)
        return (
            observing + fitting + 1e-9 * (n * q * (3 + q / 30) + q**3 / 2 + 5e4 + set_count * study)
        )

    @property
    def _fit_count(self) -> int:
        return math.prod(process.fit_count for process in self.data_model.observation)

    @property
    def _pass_cost(self) -> float:
        return self.data_model.family.get_search_hints(self.data_model.event_fraction).pass_cost
