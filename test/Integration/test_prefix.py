"""Scans, selects and sorts on chosen data, against numpy."""

import numpy as np
import pytest
from programs import Runner

TYPES = {
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
}
# A tile of one point for each lane: a few thousand elements then reach every level of a look-back.
TINY_TILES = "vector = [1], lanes = [{lanes}], split = all"


@pytest.fixture
def run(device_flags, tmp_path):
    """No strategy has a say in these kernels."""
    return Runner(device_flags, tmp_path)


@pytest.fixture
def scheduled(run, device, target):
    def make(fields):
        lanes = 64 if target in ("gfx90a", "gfx942", "gfx950") or device == "hip" else 32
        if "cluster" in fields and (target.startswith("gfx") or device == "hip"):
            pytest.skip("AMD chips have no clusters")
        schedule = f"--schedule=#warpfold.schedule<{fields.format(lanes=lanes)}>"
        return Runner([*run.flags, schedule], run.folder)

    return make


def tensor(shape, element):
    return f"tensor<{''.join(f'{extent}x' for extent in shape)}{element}>"


def make_data(kind, shape, element):
    generator, dtype = np.random.default_rng(1), TYPES[element]
    if kind == "equal":
        return np.full(shape, 3, dtype)
    if kind == "few":
        return generator.integers(-2, 2, shape).astype(dtype)
    size = np.dtype(dtype).itemsize
    return np.frombuffer(generator.bytes(int(np.prod(shape)) * size), dtype).reshape(shape)


def scan_program(shape, element, axis, exclusive=False):
    add, start = ("addf", "5.0") if element[0] == "f" else ("addi", "5")
    return f"""!t = {tensor(shape, element)}
    func.func @f(%x: !t) -> !t {{
      %start = arith.constant {start} : {element}
      %r = warpfold.scan {"exclusive" * exclusive} ins(%x : !t) outs(%x : !t) dimension = {axis}
          from (%start : {element}) {{
      ^bb0(%a: {element}, %b: {element}):
        %sum = arith.{add} %a, %b : {element}
        warpfold.yield %sum : {element}
      }}
      return %r : !t
    }}"""


def select_program(shape, element, count):
    sizes = tensor(shape[:-1], count)
    return f"""!t = {tensor(shape, element)}
    !mask = {tensor(shape, "i8")}
    func.func @f(%x: !t, %mask: !mask) -> (!t, {sizes}) {{
      %room = tensor.empty() : !t
      %cells = tensor.empty() : {sizes}
      %r:2 = warpfold.select ins(%x, %mask : !t, !mask) outs(%room, %cells : !t, {sizes})
          dimension = {len(shape) - 1} {{
      ^bb0(%element: {element}, %flag: i8):
        %keep = arith.trunci %flag : i8 to i1
        warpfold.yield %keep : i1
      }}
      return %r#0, %r#1 : !t, {sizes}
    }}"""


def sort_program(shape, element, axis, flags=""):
    return f"""!k = {tensor(shape, element)}
    !v = {tensor(shape, "i32")}
    func.func @f(%k: !k, %v: !v) -> (!k, !v) {{
      %r:2 = warpfold.sort {flags} ins(%k, %v : !k, !v) outs(%k, %v : !k, !v) dimension = {axis}
      return %r#0, %r#1 : !k, !v
    }}"""


def check_scan(run, shape, element, axis, exclusive=False):
    x = make_data("few" if element[0] == "f" else "random", shape, element)
    x = x + x.dtype.type(0.5) if element[0] == "f" else x
    sums = np.cumsum(x, axis, np.float64 if element[0] == "f" else x.dtype) + 5
    expected = (sums - x if exclusive else sums).astype(x.dtype)
    np.testing.assert_array_equal(run(scan_program(shape, element, axis, exclusive), x), expected)


def check_select(run, shape, element, share, count="i64"):
    x = make_data("random", shape, element)
    mask = np.random.default_rng(2).random(shape) < share
    kept, counts = run(select_program(shape, element, count), x, mask.astype(np.int8), outputs=2)
    np.testing.assert_array_equal(counts, mask.sum(-1))
    for row in np.ndindex(*shape[:-1]):
        assert kept[row][: counts[row]].tobytes() == x[row][mask[row]].tobytes()


def check_sort(run, x, element, axis=-1, flags=""):
    axis %= x.ndim
    positions = np.indices(x.shape, np.int32)[axis]
    keys, order = run(sort_program(x.shape, element, axis, flags), x, positions, outputs=2)
    ranked = x.view(f"u{x.itemsize}") if "unsigned" in flags else x
    if "descending" in flags:
        backwards = np.argsort(np.flip(ranked, axis), axis, kind="stable")
        expected = x.shape[axis] - 1 - np.flip(backwards, axis)
    else:
        expected = np.argsort(ranked, axis, kind="stable")
    np.testing.assert_array_equal(order, expected)
    assert keys.tobytes() == np.take_along_axis(x, expected, axis).tobytes()


@pytest.mark.parametrize("element", TYPES)
def test_scan_of_each_type(run, element):
    check_scan(run, (3, 40001), element, 1, exclusive=element in ("i8", "f32"))


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((0,), 0), ((1,), 0), ((4, 0), 0), ((1000, 7), 1), ((5000, 24), 0), ((3, 50, 33), 1)],
)
def test_scan_of_each_shape(run, shape, axis):
    check_scan(run, shape, "i32", axis)


@pytest.mark.parametrize(
    ("shape", "axis", "fields"),
    [
        ((270001,), 0, TINY_TILES),
        ((3000, 20), 0, "vector = [4, 1], lanes = [2, 4], warps = [1, 2], split = all"),
        ((5, 3000), 1, "vector = [1, 2], lanes = [2, 8], unroll = [2, 3], warps = [2, 3]"),
        ((5, 3000), 1, "vector = [1, 4], lanes = [1, 32], warps = [1, 2], pipeline = 1"),
        ((5, 3000), 1, "vector = [1, 4], lanes = [2, 16], unroll = [1, 7], cluster = 8"),
        ((40, 100), 1, "vector = [1, 1], lanes = [32, 1], unroll = [1, 8]"),
    ],
)
def test_scan_under_each_schedule(scheduled, shape, axis, fields):
    check_scan(scheduled(fields), shape, "i64", axis, exclusive=True)


@pytest.mark.parametrize(
    ("lanes", "unroll"), [(32, 2), (32, 12), (32, 16), (32, 32), (32, 64), (8, 4), (8, 5), (2, 8)]
)
@pytest.mark.parametrize("axis", [0, 1])
def test_scan_keeps_the_order_of_runs(scheduled, axis, lanes, unroll):
    """Partner lanes trade runs, and maps of x to m * x + c compose in one order only."""
    shape = (5000, 4) if axis == 0 else (4, 5000)
    source = f"""!t = {tensor(shape, "i32")}
    func.func @f(%m: !t, %c: !t) -> !t {{
      %one = arith.constant 1 : i32
      %start = arith.constant 5 : i32
      %r:2 = warpfold.scan ins(%m, %c : !t, !t) outs(%m, %c : !t, !t) dimension = {axis}
          from (%one, %start : i32, i32) {{
      ^bb0(%m0: i32, %c0: i32, %m1: i32, %c1: i32):
        %slope = arith.muli %m0, %m1 : i32
        %moved = arith.muli %c0, %m1 : i32
        %offset = arith.addi %moved, %c1 : i32
        warpfold.yield %slope, %offset : i32, i32
      }}
      return %r#1 : !t
    }}"""
    m, c = make_data("random", (2, 5000, 4), "i32") | 1
    x, expected = np.full(4, 5, np.int32), np.empty_like(c)
    for step in range(len(c)):
        x = expected[step] = m[step] * x + c[step]
    m, c, expected = (np.moveaxis(each, 0, axis).copy() for each in (m, c, expected))
    run = scheduled(
        f"vector = [1, 1], lanes = [{32 // lanes}, {lanes}], unroll = [1, {unroll}], "
        "warps = [1, 2], split = all"
    )
    np.testing.assert_array_equal(run(source, m, c), expected)


def test_scan_gives_the_same_bits_in_any_order(scheduled):
    """Each launch of the simulator interleaves its workgroups differently."""
    x = np.random.default_rng(3).standard_normal(40000, np.float32)
    source = scan_program(x.shape, "f32", 0).replace("@f", "private @scan")
    source += """func.func @f(%x: !t, %y: !t) -> (!t, !t) {
      %a = func.call @scan(%x) : (!t) -> !t
      %b = func.call @scan(%y) : (!t) -> !t
      return %a, %b : !t, !t
    }"""
    run = scheduled(TINY_TILES)
    run.flags.append(run.flags[-1])
    first, second = run(source, x, x, outputs=2)
    assert first.tobytes() == second.tobytes()


@pytest.mark.parametrize("length", [2, 5, 7, 14])
@pytest.mark.parametrize("element", ["i8", "i32"])
def test_scan_shorter_than_a_warp(run, length, element):
    check_scan(run, (3, length), element, 1)
    check_scan(run, (length,), element, 0)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 1])
@pytest.mark.parametrize("shape", [(0,), (1,), (70001,), (6, 1001)])
def test_select(run, shape, share):
    check_select(run, shape, "i32", share)


@pytest.mark.parametrize("element", TYPES)
def test_select_of_each_type(run, element):
    check_select(run, (20000,), element, 0.5, count="i32")


@pytest.mark.parametrize("share", [0.7, 1])
@pytest.mark.parametrize(
    "fields",
    [
        TINY_TILES,
        # A thread's flags take several words, and some vectors lie across two of them.
        "vector = [12], lanes = [{lanes}], unroll = [7], warps = [2], split = all",
        "vector = [1], lanes = [{lanes}], unroll = [37], split = all",
        "vector = [64], lanes = [{lanes}], unroll = [2], split = all",
        "vector = [4], lanes = [{lanes}], unroll = [3], warps = [3], pipeline = 1",
        "vector = [4], lanes = [32], unroll = [5], warps = [4], cluster = 16",
    ],
)
def test_select_under_each_schedule(scheduled, fields, share):
    check_select(scheduled(fields), (36000,), "i16", share)


@pytest.mark.parametrize("tiles", [1, 31, 32, 33, 64, 65, 1024, 1025])
def test_look_back_at_the_ends_of_blocks(scheduled, tiles):
    """The simulator refuses a launch that leaves a state uncleared."""
    check_scan(scheduled(TINY_TILES), (32 * tiles,), "i64", 0)


@pytest.mark.parametrize("element", ["i8", "i16", "f32", "i64"])
@pytest.mark.parametrize("length", [3, 6143, 6145, 7002])
def test_vectors_that_straddle_the_end(scheduled, length, element):
    """The simulator refuses any read or write past the end of a buffer."""
    run = scheduled("vector = [8], lanes = [{lanes}], unroll = [3], warps = [2], split = all")
    check_scan(run, (length,), element, 0)
    check_select(run, (length,), element, 0.7)


@pytest.mark.parametrize("element", TYPES)
@pytest.mark.parametrize("length", [100, 20011])
def test_sort_of_each_type(run, element, length):
    """Random bits bring NaNs of both signs."""
    x = make_data("random", (length,), element).copy()
    if element[0] == "f":
        x[::7], x[::11], x[::13], x[::17] = 0.0, -0.0, np.inf, -np.inf
    check_sort(run, x, element, flags="descending" * (element in ("i16", "f32", "f64")))


@pytest.mark.parametrize("kind", ["equal", "few"])
@pytest.mark.parametrize("shape", [(0,), (1,), (3, 4000), (70001,)])
def test_sort_is_stable(run, kind, shape):
    check_sort(run, make_data(kind, shape, "i16"), "i16", flags="descending unsigned")


def unchecked(runner, is_dynamic):
    """Runs without the reference, and perhaps compiled for rows of any length."""

    def run(source, *inputs, outputs):
        source = source.replace(f"{inputs[0].shape[-1]}x", "?x") if is_dynamic else source
        return runner(source, *inputs, outputs=outputs, check=False)

    return run


@pytest.mark.parametrize(("kind", "is_dynamic"), [("random", True), ("few", False)])
def test_chained_sort(device_flags, tmp_path, kind, is_dynamic):
    """Past 2^20 keys of 64 bits, each tile looks back for the counts of the earlier ones."""
    x = make_data(kind, ((1 << 20) + 77,), "f64")
    check_sort(unchecked(Runner(device_flags, tmp_path), is_dynamic), x, "f64", flags="descending")


@pytest.mark.parametrize("shape", [(3, 7), (2, 2049), (65536,), (65537,)])
def test_dynamic_sort_of_few_tiles(device_flags, tmp_path, shape):
    """Up to 32 tiles add up each other's counts, and must leave out those that the row lacks."""
    run = unchecked(Runner(device_flags, tmp_path), is_dynamic=True)
    check_sort(run, make_data("random", shape, "i16"), "i16")


def test_sort_along_the_first_axis(run):
    check_sort(run, make_data("random", (9000, 3), "i8"), "i8", axis=0)


def test_select_past_two_to_the_32_elements(device, device_flags, tmp_path):
    """Keeps all but every 1024th byte, and looks at the count and at the last bytes kept."""
    if device == "sim":
        pytest.skip("needs a GPU: the simulator would take hours")
    length = (1 << 32) + (1 << 24)
    count = length - length // 1024
    source = f"""!t = tensor<{length}xi8>
    func.func @f() -> (tensor<1023xi8>, tensor<i64>) {{
      %c1024 = arith.constant 1024 : index
      %c0 = arith.constant 0 : index
      %bytes = tensor.generate {{
      ^bb0(%i: index):
        %byte = arith.index_cast %i : index to i8
        tensor.yield %byte : i8
      }} : !t
      %flags = tensor.generate {{
      ^bb0(%i: index):
        %rest = arith.remui %i, %c1024 : index
        %flag = arith.cmpi ne, %rest, %c0 : index
        tensor.yield %flag : i1
      }} : tensor<{length}xi1>
      %room = tensor.empty() : !t
      %cell = tensor.empty() : tensor<i64>
      %r:2 = warpfold.select ins(%bytes, %flags : !t, tensor<{length}xi1>)
          outs(%room, %cell : !t, tensor<i64>) dimension = 0 {{
      ^bb0(%byte: i8, %keep: i1):
        warpfold.yield %keep : i1
      }}
      %last = tensor.extract_slice %r#0[{count - 1023}] [1023] [1] : !t to tensor<1023xi8>
      return %last, %r#1 : tensor<1023xi8>, tensor<i64>
    }}"""
    last, kept = Runner(device_flags, tmp_path)(source, outputs=2, check=False)
    assert kept == count
    np.testing.assert_array_equal(last, np.arange(1, 1024).astype(np.int8))
