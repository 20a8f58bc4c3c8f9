import numpy as np
import pytest
from scipy.spatial.distance import cdist

from landslip.models.scoring import products

SHAPES = [(1, 1, 1), (2, 5, 63), (3, 8, 64), (50, 17, 65), (101, 3, 1000), (4, 2, 0)]


def drawn(rows, inner, columns):
    random = np.random.default_rng(rows)
    return random.normal(size=(rows, inner)).astype("f4"), random.normal(size=(inner, columns)).astype("f4")


@pytest.mark.parametrize("shape", SHAPES)
def test_products_are_numpys(shape):
    matrix, block = drawn(*shape)
    np.testing.assert_allclose(products.product(matrix, block), matrix @ block, atol=1e-5)
    layer = products.Affine(matrix.T, matrix[:, 0])
    np.testing.assert_allclose(layer(block), matrix @ block + matrix[:, :1], atol=1e-5)
    np.testing.assert_allclose(layer(block, rectified=True), matrix @ block.clip(0) + matrix[:, :1], atol=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
def test_nearest_distances_are_scipys(shape):
    points, block = drawn(*shape)
    expected = cdist(points, block.T, "sqeuclidean").min(axis=0)
    np.testing.assert_allclose(products.nearest_squared(points, block), expected, atol=2e-5)


@pytest.mark.parametrize("shape", SHAPES)
def test_exponential_sums_give_gaussian_kernels_wherever_a_column_falls(shape):
    centres, block = drawn(*shape)
    matrix = 0.1 * np.column_stack([2 * centres, -(centres**2).sum(axis=1), -np.ones(len(centres))])
    weights = np.random.default_rng(0).normal(size=(4, len(centres)))
    sums = products.exponential_sums(matrix, weights, block)
    np.testing.assert_allclose(sums, weights @ np.exp(-0.1 * cdist(centres, block.T, "sqeuclidean")), atol=1e-5)
    np.testing.assert_array_equal(products.exponential_sums(matrix, weights, block[:, 37:]), sums[:, 37:])


def test_the_exponential_is_right_to_its_last_digits():
    values = np.linspace(-100, 5, 64 * 1000, dtype="f4").reshape(-1, 64)
    values[0, :2] = np.nan, -np.inf
    expected = np.exp(np.maximum(values, -80).astype(float))
    products.exponentiate(values)
    np.testing.assert_allclose(values, expected, rtol=4e-7)


def test_shapes_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="cannot multiply"):
        products.product(np.ones((3, 4)), np.ones((5, 9)))
    with pytest.raises(ValueError, match="cannot multiply"):
        products.exponential_sums(np.ones((3, 4)), np.ones((1, 2)), np.ones((2, 9)))
