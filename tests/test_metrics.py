import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, confusion_matrix

from mnist_express import metrics
from mnist_express.preprocessing import to_canonical_X

pairs = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=60)


@given(pairs, st.permutations(range(7)))
def test_accuracy_and_matrix_equal_scikit_learns(pairs, labels):
    true, predicted = zip(*pairs, strict=True)
    assert metrics.accuracy(true, predicted) == accuracy_score(true, predicted)
    expected = confusion_matrix(true, predicted, labels=labels)
    assert np.array_equal(metrics.compute_confusion_matrix(true, predicted, labels), expected)


def test_matrix_without_labels_has_those_seen_in_order():
    matrix = metrics.compute_confusion_matrix(["dog", "cat", "dog"], ["dog", "dog", "emu"])
    assert matrix.tolist() == [[0, 1, 0], [0, 1, 1], [0, 0, 0]]


def test_a_class_without_samples_is_undefined_and_never_weakest():
    recall, weakest = metrics.weakest_classes([[3, 1, 0], [0, 0, 0], [1, 0, 1]], [7, 8, 9])
    assert recall == {7: 0.75, 8: None, 9: 0.5}
    assert weakest == [(9, 0.5), (7, 0.75)]
    assert metrics.accuracy_per_class([7, 7, 9], [7, 8, 9], [7, 8, 9]) == {7: 0.5, 8: None, 9: 1}


@given(st.integers(1, 500), st.floats(0, 1))
def test_interval_equals_scipys(total, share):
    hits = round(share * total)
    expected = binomtest(hits, total).proportion_ci(method="wilson")
    assert metrics.wilson_interval(hits, total) == pytest.approx(tuple(expected), abs=1e-9)


def test_labels_of_unequal_length_are_refused():
    with pytest.raises(ValueError, match="one length"):
        metrics.accuracy([1, 2], [1])


@pytest.mark.parametrize(
    ("shape", "rows"), [((28, 28), 1), ((784,), 1), ((3, 784), 3), ((3, 28, 28), 3)]
)
def test_canonical_shape_keeps_the_pixels(shape, rows):
    X = np.arange(784 * rows).reshape(shape)
    assert np.array_equal(to_canonical_X(X), np.arange(784 * rows).reshape(rows, 784))


@pytest.mark.parametrize("shape", [(), (783,), (784, 2), (14, 56), (2, 2, 784), (28, 28, 3)])
def test_other_shapes_are_refused(shape):
    with pytest.raises(ValueError, match="Expected shape"):
        to_canonical_X(np.zeros(shape))
