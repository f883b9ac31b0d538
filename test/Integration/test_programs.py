"""Every program under Inputs/, on random data against the reference."""

import re

import pytest
from programs import find_programs, tool

FRONT_ENDS = find_programs("front-ends/*.mlir")
# test_edge_cases.py runs the others, on the data that they were written for.
CHECKED = FRONT_ENDS + find_programs("*.mlir")
GPUS = [
    "sm_80",
    "sm_86",
    "sm_89",
    "sm_90",
    "sm_100",
    "sm_120",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1100",
    "gfx1201",
]
SAMPLES = [
    program
    for program in FRONT_ENDS
    if program.function.startswith(("argmax", "int4", "skinny", "softmax_named", "vecmat"))
]


@pytest.mark.parametrize("program", CHECKED, ids=str)
def test_matches_the_reference(run, program):
    for sizes in program.sizes:
        run.check(*program.flags, *(f"--input={size}" for size in sizes))


@pytest.mark.parametrize("program", [p for p in CHECKED if p.kernels is not None], ids=str)
def test_kernel_count(program, tmp_path):
    printed = tool("warpfold-compile", *program.flags, "--explain", "-o", tmp_path / "program")
    assert int(re.search(r": (\d+) kernels?\n", printed)[1]) == program.kernels, printed


@pytest.mark.parametrize("program", SAMPLES, ids=str)
@pytest.mark.parametrize("gpu", GPUS)
def test_compiles_for(gpu, program, tmp_path):
    is_amd = gpu.startswith("gfx")
    form = "--emit=hsaco" if is_amd else "--emit=ptx"
    tool("warpfold-compile", *program.flags, f"--target={gpu}", form, "-o", tmp_path / "code")
    code = (tmp_path / "code").read_bytes()
    assert gpu.encode() in code
    assert code.startswith(b"\x7fELF") if is_amd else b".entry" in code


def test_random_programs(device_flags):
    printed = tool("warpfold-fuzz", *device_flags, "--count=150", "--threads=1")
    assert int(re.search(r"(\d+) passed", printed)[1]) >= 140, printed


def test_random_programs_on_rdna():
    test_random_programs(["--device=sim", "--target=gfx1100"])
