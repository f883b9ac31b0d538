"""Runs the examples of quantized weights and packed columns against decoders written in numpy.

Scales are powers of two and activations are small whole numbers, so that most results are exact.
"""

import re

import numpy as np
import pytest
from programs import ROOT, Runner

M, N, K = 3, 128, 512
NF4 = [
    *[-1.0, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453, -0.28444138169288635],
    *[-0.18477343022823334, -0.09105003625154495, 0.0, 0.07958029955625534, 0.16093020141124725],
    *[0.24611230194568634, 0.33791524171829224, 0.44070982933044434, 0.5626170039176941],
    *[0.7229568362236023, 1.0],
]


def resize(name, **sizes):
    """An example's text, with the sizes that its `// [N, K/G]` comments name."""
    lines = []
    for line in (ROOT / "examples" / f"{name}.mlir").read_text().splitlines():
        code, _, comment = line.partition(" // [")
        formulas = comment.rstrip("]").replace("/", "//").split(",") if comment else []
        values = [eval(formula, {}, sizes) for formula in formulas]
        marked = re.sub(r"(?<=[<x \[])(\d+|b?f16(?= *$))", "\0", code, count=len(values))
        for value in values:
            marked = marked.replace("\0", str(value), 1)
        lines.append(marked if values else line)
    return "\n".join(lines)


@pytest.fixture
def run_with(device_flags, tmp_path):
    return lambda *flags: Runner([*device_flags, *flags], tmp_path)


def store(values, half):
    """The array that a .npy file holds for these values of an f16 or bf16 tensor."""
    if half == "f16":
        return values.astype(np.float16)
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def read(array, half):
    return array.astype(float) if half == "f16" else (array.astype(np.uint32) << 16).view("f4")


def small_float(codes, exponent_bits, mantissa_bits):
    mantissa = codes % 2**mantissa_bits / 2**mantissa_bits
    exponent = (codes >> mantissa_bits) % 2**exponent_bits
    size = np.where(exponent > 0, 1 + mantissa, 2 * mantissa)
    sign = 1 - 2 * (codes >> exponent_bits + mantissa_bits)
    return sign * size * 2.0 ** (exponent - 2 ** (exponent_bits - 1) + 1)


def words_of(codes, order=range(8)):
    """Packs each 8 codes of the last axis into a word, from the low bits and in `order`."""
    eights = codes.reshape(len(codes), -1, 8)[:, :, list(order)]
    return (eights << 4 * np.arange(8)).sum(-1).astype(np.uint32).view(np.int32)


def end_to_end(codes, width):
    """Packs the last axis into words, from the lowest bit."""
    bits = (codes[..., None] >> np.arange(width) & 1).astype(np.uint8)
    flat = bits.reshape(*codes.shape[:-1], -1)
    return np.ascontiguousarray(np.packbits(flat, axis=-1, bitorder="little")).view("<i4")


class Weights:
    """Each method gives a format's stored arrays, and the N x K weights that they stand for."""

    def __init__(self, group, half):
        self.random = np.random.default_rng(0)
        self.group, self.half = group, half
        self.scales = self.random.choice([-0.25, 0.125, 0.5], (N, K // group))

    def codes(self, values):
        """Every value appears."""
        return self.random.permutation(np.resize(values, N * K)).reshape(N, K)

    def spread(self, per_group):
        return np.repeat(per_group, self.group, axis=1)

    def points(self):
        return self.codes(range(16))[:, : K // self.group]

    def int4(self):
        codes = self.codes(range(-8, 8))
        stored = [(codes & 15).astype(np.uint8), store(self.scales, self.half)]
        return stored, codes * self.spread(self.scales)

    def int4_tiled(self):
        stored, weights = self.int4()
        codes, scales = (part.reshape(N // 16, 16, K // self.group, -1) for part in stored)
        return [codes.swapaxes(1, 2), scales.swapaxes(1, 2)[..., 0]], weights

    def int4_zero_point(self):
        codes, points = self.codes(range(16)), self.points() + 0.5
        stored = [codes.astype(np.uint8), store(self.scales, self.half), store(points, self.half)]
        return stored, (codes - self.spread(points)) * self.spread(self.scales)

    def int8(self):
        codes, scales = self.codes(range(-128, 128)), self.scales[:, :1]
        return [codes.astype(np.int8), store(scales[:, 0], self.half)], codes * scales

    def int8_int8(self):
        codes, scales = self.codes(range(-128, 128)), self.scales[:, :1] / 16
        stored = [codes.astype(np.int8), scales[:, 0].astype("f4"), np.full(M, 0.5, "f4")]
        return stored, codes * scales * 0.5

    def fp8(self):
        codes = self.codes([code for code in range(256) if code & 127 != 127])
        scales = self.scales[:: self.group]
        spread = self.spread(np.repeat(scales, self.group, axis=0))
        return [codes.astype(np.uint8), scales.astype("f4")], small_float(codes, 4, 3) * spread

    def mxfp4(self):
        codes, exponents = self.codes(range(16)), 125 + self.points() // 4
        weights = small_float(codes, 2, 1) * self.spread(2.0 ** (exponents - 127))
        return [codes.astype(np.uint8), exponents.astype(np.uint8)], weights

    def nf4(self):
        codes, levels = self.codes(range(16)), read(store(np.array(NF4), self.half), self.half)
        stored = [(codes[:, ::2] << 4 | codes[:, 1::2]).astype(np.uint8), self.scales.astype("f4")]
        return stored, levels[codes] * self.spread(self.scales)

    def gptq(self):
        codes, points = self.codes(range(16)), self.points() + 1
        stored = [words_of(codes).T, words_of(points.T - 1), store(self.scales.T, self.half)]
        return stored, (codes - self.spread(points)) * self.spread(self.scales)

    def gptq_act_order(self):
        codes, points = self.codes(range(16)), self.points() + 1
        groups = self.random.permutation(np.arange(K, dtype=np.int32) // self.group)
        stored = [words_of(codes).T, words_of(points.T - 1), store(self.scales.T, self.half)]
        return [*stored, groups], (codes - points[:, groups]) * self.scales[:, groups]

    def awq(self):
        codes, points, order = self.codes(range(16)), self.points(), [0, 2, 4, 6, 1, 3, 5, 7]
        stored = [words_of(codes.T, order), words_of(points.T, order)]
        weights = (codes - self.spread(points)) * self.spread(self.scales)
        return [*stored, store(self.scales.T, self.half)], weights

    def gguf(self, levels, payload):
        # Both bytes of a scale matter.
        scales = self.scales * (1 + 2**-3)
        head = scales.astype("<f2")[..., None].view(np.uint8)
        blocks = np.concatenate([head, payload.astype(np.uint8)], axis=-1)
        return [blocks], levels * self.spread(scales)

    def gguf_q4_0(self):
        codes = self.codes(range(16))
        blocks = codes.reshape(N, -1, 32)
        return self.gguf(codes - 8, blocks[..., :16] | blocks[..., 16:] << 4)

    def gguf_q8_0(self):
        codes = self.codes(range(-128, 128))
        return self.gguf(codes, codes.reshape(N, -1, 32))


# A format, its group size, the type of x and y, and the vectors along N and K that load it widest.
FORMATS = [
    *[("int4", group, "f16", 1, 32) for group in (32, 64, 128, 256)],
    *[("int4_tiled", group, "f16", 1, 32) for group in (32, 128)],
    *[("int4_zero_point", group, "f16", 1, 32) for group in (32, 256)],
    *[(name, 128, "bf16", 1, 32) for name in ("int4", "int4_zero_point")],
    *[(name, 128, half, 1, 16) for name in ("int8", "fp8") for half in ("f16", "bf16")],
    ("int8_int8", 128, "f16", 1, 16),
    ("mxfp4", 32, "bf16", 1, 32),
    *[("nf4", 64, half, 1, 32) for half in ("f16", "bf16")],
    *[("gptq", 128, half, 4, 8) for half in ("f16", "bf16")],
    ("gptq_act_order", 128, "f16", 4, 8),
    *[("awq", 64, half, 8, 4) for half in ("f16", "bf16")],
    *[(name, 32, "f16", 1, 128) for name in ("gguf_q4_0", "gguf_q8_0")],
]


# The second has a last tile that reaches past the end of K.
SCHEDULES = {
    "default": None,
    "matrix": "unroll = [1, 1, DEPTH], warps = [1, 1, 3], matrix = [1, 0]",
    "transposed": "unroll = [1, 1, DEPTH], matrix = [0, 1]",
    "warpgroup": "unroll = [1, 1, DEPTH], warps = [1, 4, 1], matrix = [1, 0], warpgroup = 4",
    "scalar": "lanes = [1, 8, 4]",
}


@pytest.mark.parametrize("schedule", SCHEDULES.values(), ids=SCHEDULES)
@pytest.mark.parametrize("form", FORMATS, ids=lambda form: "-".join(map(str, form[:3])))
def test_quantized(run_with, whole, target, form, schedule):
    name, group, half, along_n, along_k = form
    if "warpgroup" in (schedule or "") and (
        target not in ("native", "sm_90") or name == "int8_int8"
    ):
        pytest.skip("warpgroups multiply 16-bit floats on sm_90")
    stored, weights = getattr(Weights(group, half), name)()
    # The first token picks out one weight of each row, so no error hides in a sum.
    x = whole(-128, 127, (M, K), np.int8) if name == "int8_int8" else whole(-2, 2, (M, K), float)
    x[0] = np.arange(K) == 77
    source = resize(f"quantized/{name}", M=M, N=N, K=K, G=group, T=half)
    flag = f"--schedule=#warpfold.schedule<vector = [1, {along_n}, {along_k}], {schedule}>"
    # One matrix instruction takes up to 16 points from a lane.
    flag = flag.replace("DEPTH", str(max(16 // along_k, 1)))
    run = run_with(*[flag] * bool(schedule))
    y = run(source, x if name == "int8_int8" else store(x, half), *stored, check=False)
    expected = read(store(x @ weights.T, half), half)
    np.testing.assert_array_equal(read(y, half)[0], expected[0])
    # These two have levels with too many digits for an exact sum in f32.
    tolerance = {"f16": 2**-10, "bf16": 2**-7}[half] if name in ("fp8", "nf4") else 0
    np.testing.assert_allclose(read(y, half), expected, rtol=tolerance, atol=tolerance)


# Sums of integers are the same in any order.
FLOAT_FORMATS = [form[:3] for form in FORMATS if form[0] != "int8_int8"]


@pytest.mark.parametrize(("name", "group", "half"), [*FLOAT_FORMATS, ("fp8", 32, "f16")])
def test_quantized_rows_are_batch_invariant(run_with, name, group, half):
    stored, _ = getattr(Weights(group, half), name)()
    # With this many rows the activations outgrow the weights.
    x = store(np.random.default_rng(0).standard_normal((70, K)) / 4, half)
    run = run_with("--batch-invariant")
    few, many = (
        run(resize(f"quantized/{name}", M=m, N=N, K=K, G=group, T=half), x[-m:], *stored)
        for m in (1, len(x))
    )
    np.testing.assert_array_equal(few, many[-1:])


def test_act_order_is_the_same_once_sorted(run_with, whole):
    (qweight, *groups, g_idx), weights = Weights(128, "f16").gptq_act_order()
    source = resize("quantized/gptq_sorted", M=M, N=N, K=K, G=128, T="f16")
    qweight, order = run_with("--function=sort_columns")(source, qweight, g_idx, outputs=2)
    x = whole(-2, 2, (M, K), np.float16)
    y = run_with("--function=linear")(source, x, qweight, *groups, order, check=False)
    np.testing.assert_array_equal(y, store(x @ weights.T, "f16"))


@pytest.mark.parametrize("placement", ["matrix = [1, 0]", "lanes = [1, 16, 2], unroll = [3, 1, 1]"])
@pytest.mark.parametrize("name", ["gguf_q4_0", "gguf_q8_0"])
def test_blocks_through_the_ring(run_with, whole, target, name, placement):
    """Lanes copy each other's blocks. The last trip and the last tile of rows are ragged."""
    if target.startswith("gfx"):
        pytest.skip("needs asynchronous copies")
    (blocks,), weights = getattr(Weights(32, "f16"), name)()
    blocks, weights = (np.concatenate([a[:40], a[40:80], a[80:120]], 1) for a in (blocks, weights))
    x = whole(-1, 1, (M, 3 * K), np.float16)
    fields = f"vector = [1, 1, 128], warps = [1, 1, 2], pipeline = 2, {placement}"
    run = run_with(f"--schedule=#warpfold.schedule<{fields}>")
    y = run(resize(f"quantized/{name}", M=M, N=40, K=3 * K), x, blocks, check=False)
    np.testing.assert_array_equal(y, (x @ weights.T).astype(np.float16))


@pytest.mark.parametrize("forced", [False, True], ids=["default", "matrix"])
def test_experts_clamp_their_index(run_with, whole, forced):
    (codes, scales), weights = Weights(128, "f16").int4()
    x, chosen = whole(-2, 2, (M, K), np.float16), np.array([[2, 0], [-1, 4], [2**31 - 1, 1]], "i4")
    source = resize("quantized/experts", M=M, A=2, E=4, N=N // 4, K=K, G=128, T="f16")
    schedule = "--schedule=#warpfold.schedule<vector = [1, 1, 1, 32], matrix = [2, -1]>"
    arrays = x, chosen, codes.reshape(4, -1, K), scales.reshape(4, N // 4, -1)
    y = run_with(*[schedule] * forced)(source, *arrays, check=False)
    picked = weights.reshape(4, -1, K)[chosen.clip(0, 3)]
    np.testing.assert_array_equal(y, np.einsum("mk,mank->man", x, picked).astype(np.float16))


@pytest.mark.parametrize("placement", ["matrix = [1, 0]", "lanes = [1, 8, 4]"])
@pytest.mark.parametrize("half", ["f16", "bf16"])
@pytest.mark.parametrize("width", [1, 2, 3, 5, 6, 7, 8])
def test_weights_of_any_width(run_with, whole, width, half, placement):
    weights, x = Weights(128, half), whole(-2, 2, (M, K), float)
    codes = weights.codes(range(2**width))
    source = resize("quantized/any_width", M=M, N=N, K=K, G=128, W=width, T=half)
    run = run_with(f"--schedule=#warpfold.schedule<vector = [1, 1, 32], {placement}>")
    arrays = store(x, half), end_to_end(codes, width), store(weights.scales, half)
    decoded = (codes - 2 ** (width - 1)) * weights.spread(weights.scales)
    np.testing.assert_array_equal(run(source, *arrays, check=False), store(x @ decoded.T, half))


@pytest.mark.parametrize("entries", [16, 11])
def test_table_given_at_run_time(run_with, whole, entries):
    """A code past the end of the table takes its last entry."""
    source = resize("quantized/nf4", M=M, N=N, K=K, G=64, T="f16")
    source = re.sub(r"%levels = [^:]*:[^\n]*", "", source).replace("<16x!", f"<{entries}x!")
    source = source.replace("@linear(", f"@linear(%levels: tensor<{entries}x!half>, ")
    weights, table = Weights(64, "f16"), whole(-99, 99, entries, np.float16)
    codes, x = weights.codes(range(16)), whole(-2, 2, (M, K), np.float16)
    stored = (codes[:, ::2] << 4 | codes[:, 1::2]).astype(np.uint8), weights.scales.astype("f4")
    run = run_with("--schedule=#warpfold.schedule<vector = [1, 1, 32], matrix = [1, 0]>")
    decoded = table[codes.clip(0, entries - 1)] * weights.spread(weights.scales)
    y = run(source, table, x, *stored, check=False)
    np.testing.assert_array_equal(y, (x @ decoded.T).astype(np.float16))


def pack_column(layout, codes, width):
    if layout == "plain":
        return end_to_end(codes, width)
    starts = [[0, 4, 2, 6][row // 8] * 16 + row % 8 * 128 for row in range(32)]
    lanes = codes.reshape(-1, 1024)[:, np.add.outer(np.arange(32), starts)]
    return end_to_end(lanes, width).transpose(0, 2, 1)


def run_column(run_with, layout, function, width, *flags):
    count, base, entries = 5 * 1024, 1000, min(2**width, 200)
    random = np.random.default_rng(width)
    codes = random.integers(0, 2**width, count)
    codes[:2] = 0, 2**width - 1
    dictionary = random.integers(0, 2**32, entries)
    if function.startswith("look_up"):
        values, rest = dictionary[codes.clip(0, entries - 1)], [dictionary.astype("u4")]
    else:
        values, rest = (codes + base) % 2**32, [np.uint32(base)]
    bound = base + 2 ** (width - 1)
    expected = {
        "min": values.min(),
        "max": values.max(),
        "count_below": (values < bound).sum(),
    }.get(function, values.sum() if function.endswith("sum") else values)
    rest += [np.uint32(bound)] * (function == "count_below")

    source = resize(f"columns/{layout}", N=count, W=width, D=entries)
    run = run_with(f"--function={function}", *flags)
    result = run(source, pack_column(layout, codes, width), *rest, check=False)
    np.testing.assert_array_equal(result.view(f"u{result.itemsize}"), expected)


@pytest.mark.parametrize("layout", ["plain", "fastlanes"])
@pytest.mark.parametrize("width", range(1, 33))
def test_every_width(run_with, layout, width):
    run_column(run_with, layout, "unpack", width)
    run_column(
        run_with,
        layout,
        "sum",
        width,
        "--schedule=#warpfold.schedule<vector = [128], lanes = [16]>",
    )


@pytest.mark.parametrize("layout", ["plain", "fastlanes"])
@pytest.mark.parametrize("function", ["look_up", "look_up_sum", "sum", "min", "max", "count_below"])
@pytest.mark.parametrize("width", [4, 11])
def test_column_ops(run_with, layout, function, width):
    run_column(run_with, layout, function, width)


@pytest.mark.parametrize("width", [5, 11, 21])
def test_column_through_the_ring(run_with, target, width):
    if target.startswith("gfx"):
        pytest.skip("needs asynchronous copies")
    fields = "vector = [32], lanes = [32], warps = [2], pipeline = 2"
    run_column(run_with, "plain", "sum", width, f"--schedule=#warpfold.schedule<{fields}>")
