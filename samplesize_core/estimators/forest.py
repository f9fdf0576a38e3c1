"""A random forest of scikit-learn's regression trees.

It is the model of `RandomForestRegressor`. That class clones, validates and seeds each tree in
Python, which in a small study takes longer than growing the tree, and keeps other threads waiting.
"""

from typing import Any, Self

import numpy as np

from ..numerics import Array


class Forest:
    def __init__(
        self, tree_count: int, min_leaf_size: int, max_features: str | float, seed: int
    ) -> None:
        self._tree_count, self._seed = tree_count, seed
        self._options = {"min_samples_leaf": min_leaf_size, "max_features": max_features}
        self._trees: list[Any] = []
        self._is_out_of_bag: Array = None  # (trees, patients)

    def fit(self, x: Array, y: Array) -> Self:
        from sklearn import config_context
        from sklearn.tree import DecisionTreeRegressor

        n, state = len(y), np.random.RandomState(self._seed)
        x, y = np.ascontiguousarray(x, np.float32), y.astype(float)
        self._trees, self._is_out_of_bag = [], np.empty((self._tree_count, n), bool)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for is_out_of_bag in self._is_out_of_bag:
                counts = np.bincount(state.randint(n, size=n), minlength=n).astype(float)
                tree = DecisionTreeRegressor(random_state=state, **self._options)
                self._trees.append(tree.fit(x, y, counts, check_input=False).tree_)
                is_out_of_bag[:] = counts == 0
        return self

    def _predict_by_tree(self, x: Array) -> Array:
        x = np.ascontiguousarray(x, np.float32)
        return np.array([tree.value[:, 0, 0].take(tree.apply(x)) for tree in self._trees])

    def predict(self, x: Array) -> Array:
        return self._predict_by_tree(x).mean(axis=0)

    def predict_out_of_bag(self, x: Array) -> Array:
        """For the fitted patients. One who is in every tree's sample gets all the trees' mean."""
        weight = self._is_out_of_bag | ~self._is_out_of_bag.any(axis=0)
        return np.average(self._predict_by_tree(x), axis=0, weights=weight)
