"""Subclasses with an `__init__` of their own, as programs written for scikit-learn have."""

import pickle
from typing import ClassVar

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import decomposition, manifold
from sklearn.base import clone

from eigenlens.estimators import PCA, TSNE, KernelPCA

DATA = np.random.default_rng(0).standard_normal((100, 5))
ORIGINALS = {PCA: decomposition.PCA, KernelPCA: decomposition.KernelPCA, TSNE: manifold.TSNE}


def positional(kind):
    class Own(kind):
        def __init__(self, n_components=2, title="mine"):
            super().__init__(n_components=n_components)
            self.title = title

    return Own


def keyword_only(kind):
    class Own(kind):
        def __init__(self, *, size=2):
            super().__init__(n_components=size)
            self.size = size

    return Own


def without_parameters(kind):
    class Own(kind):
        def __init__(self):
            super().__init__(n_components=2)

    return Own


def without_super(kind):
    defaults = kind(n_components=2).get_params()

    class Own(kind):
        def __init__(self):
            for name in ORIGINALS[kind]().get_params():
                setattr(self, name, defaults[name])

    return Own


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ORIGINALS)
@pytest.mark.parametrize("subclass", [positional, keyword_only, without_parameters, without_super])
def test_a_subclass_fits_as_its_parent_does(kind, subclass):
    own, plain = clone(subclass(kind)()), kind(n_components=2)
    assert_array_equal(own.fit_transform(DATA), plain.fit_transform(DATA))
    assert_array_equal(own.transform(DATA[:5] + 1), plain.transform(DATA[:5] + 1))


class Titled(PCA):
    _parameter_constraints: ClassVar = {**PCA._parameter_constraints, "title": [str]}

    def __init__(self, title="mine", n_oversamples=10):
        super().__init__(n_components=2, n_oversamples=n_oversamples)
        self.title = title


def test_a_subclass_has_its_own_parameters_checked():
    with pytest.raises(ValueError, match="The 'title' parameter of Titled"):
        Titled(title=3).fit(DATA)
    with pytest.warns(UserWarning, match="n_oversamples=3 has no effect"):
        Titled(n_oversamples=3).fit(DATA)


def test_a_subclass_takes_batches_and_is_pickled():
    fitted = pickle.loads(pickle.dumps(Titled().partial_fit(DATA)))
    assert_array_equal(fitted.components_, PCA(2).partial_fit(DATA).components_)
