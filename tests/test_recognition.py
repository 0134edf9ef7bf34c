from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from types import SimpleNamespace

import faiss
import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from mnist_express.analysis.confidence import calibration_error
from mnist_express.data.synthesis.synthetic import styles_of, synthetic_digits
from mnist_express.estimators.calibration import SYNTHETIC, held_out
from mnist_express.estimators.gallery import Gallery
from mnist_express.estimators.knn import NeighborClassifier
from mnist_express.estimators.search import FastIndex
from mnist_express.estimators.threads import in_chunks


def test_express_on_mnist(express_run):
    assert express_run.wrong.mean() <= 0.0052
    assert calibration_error(express_run) <= 0.005
    assert express_run.probabilities.min() > 0


def test_the_model_file_is_a_pipeline_that_predicts_alike(trained, model, digits):
    pipeline = joblib.load(trained.path("express", "model"))
    assert type(pipeline) is Pipeline
    assert list(pipeline.named_steps) == ["features", "scaler", "pca", "metric", "knn"]
    assert np.array_equal(pipeline.predict(digits[0][:500]), model.predict(digits[0][:500]))


@given(
    st.integers(0, 999),
    st.integers(1, 9),
    st.sampled_from(["uniform", "distance"]),
    st.sampled_from(["euclidean", "manhattan"]),
)
def test_the_vote_equals_scikit_learns(seed, k, weights, distance):
    rng = np.random.default_rng(seed)
    Z, y = rng.normal(size=(120, 5)).astype("f4"), rng.choice([1, 4, 7], 120)
    ours = NeighborClassifier(k, weights=weights, distance=distance).fit(Z[:80], y[:80])
    theirs = KNeighborsClassifier(k, weights=weights, metric=distance).fit(Z[:80], y[:80])
    assert np.array_equal(ours.predict(Z[80:]), theirs.predict(Z[80:]))


def test_the_fast_index_always_finds_enough_neighbours():
    Z = np.random.default_rng(0).normal(size=(4000, 4)).astype("f4")
    _, rows = FastIndex(Z).search(Z[:3], 3000)
    assert [len(set(own) - {-1}) for own in rows] == [3000] * 3


@pytest.mark.parametrize("search", ["exact", "fast"])
def test_a_samples_copies_never_vote_for_it(search):
    Z = np.tile(np.random.default_rng(0).normal(size=(200, 5)), (3, 1))
    groups = np.tile(np.arange(200), 3)
    knn = NeighborClassifier(search=search, second_look=True).fit(Z, groups % 10, groups)
    assert (groups[knn.assess(Z[:200]).neighbors[:, 0]] == np.arange(200)).all()
    neighbors = knn.assess(Z[:200], own_groups=np.arange(200)).neighbors
    assert (groups[neighbors] != np.arange(200)[:, None]).all()


def test_overlapping_batches_leave_blas_its_threads(monkeypatch):
    blas = SimpleNamespace(threads=8)  # a stand-in, since this machine may have one core

    @contextmanager
    def limit(limits, user_api):
        before, blas.threads = blas.threads, limits
        yield
        blas.threads = before

    def batch(inside, go):
        def work(rows):
            if len(rows) > 1:  # the single row that is tried first comes before the limit
                inside.set()
                go.wait(10)
            return rows

        return in_chunks(work, np.arange(4), 2)

    blas.limit, batches = limit, []
    monkeypatch.setattr("mnist_express.estimators.threads._libraries", lambda: blas)
    with ThreadPoolExecutor() as pool:
        for _ in range(2):
            inside, go = Event(), Event()
            batches.append((pool.submit(batch, inside, go), go))
            inside.wait(10)
        assert blas.threads == 1
        for done, go in batches:  # the first to start is the first to end
            go.set()
            assert done.result().tolist() == [0, 1, 2, 3]
    assert blas.threads == 8


def test_every_faiss_call_is_on_one_thread(monkeypatch):
    seen, kind = {}, faiss.IndexIVFScalarQuantizer
    for name in ("train", "add", "search", "reconstruct_batch"):
        call = getattr(kind, name)

        def spy(*arguments, name=name, call=call, **options):
            seen[name] = faiss.omp_get_max_threads()
            return call(*arguments, **options)

        monkeypatch.setattr(kind, name, spy)
    Z = np.random.default_rng(0).normal(size=(400, 4)).astype("f4")
    with threadpool_limits(3, "openmp"):
        index = FastIndex(Z)
        index.vectors(index.search(Z, 2)[1])
        assert faiss.omp_get_max_threads() == 3
    assert list(seen.values()) == [1] * 4


def test_calibration_holds_out_originals_without_their_copies():
    groups = np.r_[np.arange(100), np.full(50, SYNTHETIC), np.arange(100)]
    kept, checked = held_out(groups, 0)
    assert checked.max() < 150 and (groups[checked] == SYNTHETIC).sum() == 6
    assert set(groups[kept]) & set(groups[checked]) == {SYNTHETIC}
    assert not set(kept) & set(checked)


def test_a_digit_reads_the_same_alone_in_a_batch_and_scaled_to_one(model, digits):
    X = digits[0][:300]
    together = model.predict_proba(X)
    np.testing.assert_allclose(together.sum(axis=1), 1)
    np.testing.assert_allclose(
        [model.predict_proba(x)[0] for x in X[-20:]], together[-20:], atol=1e-3
    )
    np.testing.assert_allclose(model.predict_proba(X / 255), together)
    assert model.predict(X[:0]).shape == (0,)


@pytest.mark.parametrize(
    ("value", "cause"), [(np.nan, "NaN"), (-1, "0 to 255"), (300, "0 to 255"), ("a", "numbers")]
)
def test_bad_arrays_say_what_is_expected(model, value, cause):
    for use in (model.predict, model.read):
        with pytest.raises(ValueError, match=cause):
            use(np.full((28, 28), value))


def test_synthetic_digits_are_seeded_and_mostly_read_as_labelled(model):
    X, y = synthetic_digits(500, seed=5)
    assert np.array_equal(X, synthetic_digits(500, seed=5)[0])
    assert not np.array_equal(X, synthetic_digits(500, seed=6)[0])
    assert np.mean(model.predict(X) == y) > 0.96
    assert min(len(styles_of(digit)) for digit in range(10)) > 10


def test_neighbours_say_where_they_are_from(model):
    X, y = synthetic_digits(10, seed=0)  # the first that express was trained on
    nearest = model.neighbors(X[7])[0]
    assert (nearest.label, nearest.origin) == (y[7], "synthetic")
    assert np.array_equal(nearest.picture, X[7])


@given(st.integers(0, 199), st.integers(1, 300))
def test_a_gallery_slices_like_its_array(digits, start, length):
    X, y = digits[0][:200], digits[1][:200]
    assert np.array_equal(
        Gallery.compress(X, y, y * 0)[start : start + length], X[start : start + length]
    )
