"""Data chosen to bring out one kind of fault each, with expected values from numpy."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from programs import INPUTS


def case(name):
    return INPUTS / "edge-cases" / f"{name}.mlir"


def test_max_finds_a_nan_anywhere_in_the_row(run, whole):
    x = whole(-500, -2, (8, 4099), np.float32)
    x[range(5), [0, 31, 64, 2047, 4098]] = np.nan
    x[3, 5] = np.inf
    x[5] = np.nan
    x[6, -1] = -1
    assert_array_equal(run(case("max_propagates_nan"), x), x.max(axis=1))


def test_argmax_takes_the_first_of_equal_maxima(run, whole):
    x = whole(-40, 40, (6, 50257), np.float32)
    x[0] = -7
    for row, columns in enumerate([[63, 64], [1023, 1024, 32768], [30001, 50256], [50256]], 1):
        x[row, columns] = 41
    assert_array_equal(run(case("argmax_first_of_ties"), x), x.argmax(axis=1))


def test_softmax_of_masked_spans_is_zero_and_of_a_masked_row_nan(run, whole):
    x = whole(-20, 20, (5, 32000), np.float32) / 4
    visible = np.zeros(x.shape, bool)
    visible[0, -33:] = visible[1, :33] = visible[2, 5000::1009] = visible[3, 20011] = True
    x[3] = -400
    x[~visible] = -np.inf
    got = run(case("softmax_masked_spans"), x)
    raised = np.exp(x[:4].astype(np.float64))
    assert_allclose(got[:4], raised / raised.sum(axis=1, keepdims=True), rtol=1e-5)
    assert np.isnan(got[4]).all()


def test_initial_value_is_added_once(run, whole):
    w, x = whole(-3, 3, (12, 32768), np.float32), whole(-3, 3, 32768, np.float32)
    start = whole(5000, 9000, 12, np.float32)
    assert_array_equal(run(case("matvec_init_counted_once"), w, x, start), start + w @ x)


def test_more_rows_than_a_second_grid_axis_holds(run, whole):
    w, x = whole(1, 20, (270001, 64), np.float16), whole(1, 20, 64, np.float16)
    assert_array_equal(run(case("matvec_many_rows"), w, x), w.astype(np.float32) @ x)


def test_a_partial_tile_stays_in_its_row(run, whole):
    x, w = whole(-9, 9, (3, 1024), np.float16), whole(-128, 127, (1027, 1024), np.int8)
    assert_array_equal(run(case("linear_odd_rows"), x, w), x.astype(np.float64) @ w.T)


def test_variance_stays_centred_under_a_large_mean(run, whole):
    x = whole(-4, 4, (4, 1024), np.float64) / 4 + np.array([[0], [1200], [-2800], [3600]])
    shift = whole(7, 11, 1024, np.float32)
    wanted = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) + shift
    assert_allclose(run(case("layernorm_large_mean"), x.astype(np.float32), shift), wanted, 1e-3)


def test_partial_sums_may_leave_the_range_of_f16(run, whole):
    rising, x = whole(10, 60, (32, 8192), np.float16), whole(1, 6, 8192, np.float16)
    w, x = np.hstack([rising, -rising[:, ::-1]]), np.hstack([x, x[::-1]])
    w[:, -1] += np.arange(32)
    assert_array_equal(run(case("matvec_f32_partials"), w, x), np.arange(32) * x[-1])


def test_an_empty_reduction_still_writes_its_result(run, whole):
    bias = whole(1, 500, 300, np.float32)
    w, x = np.empty((300, 0), np.float32), np.empty(0, np.float32)
    assert_array_equal(run(case("matvec_empty_reduction"), w, x, bias), bias)


def test_nibbles_are_signed_and_low_first(run, whole):
    levels, x = whole(-8, 7, (256, 1024), np.int8), whole(1, 12, 1024, np.float16)
    levels[:16] = np.arange(-8, 8)[:, None]
    packed = levels[:, 1::2] << 4 | levels[:, ::2] & 15
    assert_array_equal(run(case("matvec_signed_nibbles"), packed, x), levels.astype(float) @ x)


def test_a_norm_counts_the_last_lanes_of_an_uneven_row(run, whole):
    x, residual = whole(1, 20, (2, 3, 3584), np.float16)
    residual[2, -5:] = 1000
    gain = whole(3, 13, 3584, np.float16) / 8
    total, normed = run(case("add_rmsnorm_3584"), x, residual, gain, outputs=2)
    h = x.astype(np.float64) + residual
    assert_array_equal(total, h)
    assert_allclose(normed, h * gain / np.sqrt((h * h).mean(1, keepdims=True) + 1e-6), 2e-3)


def test_neighbouring_columns_stay_apart(run, whole):
    x = whole(0, 7, (1001, 1499), np.float32) + np.arange(1499, dtype=np.float32)
    assert_array_equal(run(case("column_sum"), x), x.sum(axis=0))
