"""Finds the programs under Inputs/ and runs them through the command-line tools."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

INPUTS = Path(__file__).parent / "Inputs"
ROOT = Path(__file__).parents[2]


def tool(name, *arguments):
    """Runs a tool from PATH, the build or the bundle, and gives what it printed."""
    folders = [os.environ["PATH"], str(ROOT / "build" / "bin"), str(ROOT / "bin")]
    path = shutil.which(name, path=os.pathsep.join(folders))
    assert path, f"{name} was not found; run ./dev build"
    command = [path, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    if done.returncode != 0:
        pytest.fail(f"{' '.join(command)}\nexit {done.returncode}: {done.stderr}", pytrace=False)
    return done.stdout + done.stderr


@dataclass
class Program:
    """A public function, with what the comment above it says.

    `// inputs: 3x5xf32 5xf32` gives sizes to run at, and may be repeated. `// kernels: 2` is how
    many kernels it must compile to.
    """

    path: Path
    function: str
    sizes: list[list[str]]
    kernels: int | None

    def __str__(self):
        return self.function

    @property
    def flags(self):
        return [self.path, f"--function={self.function}"]


def find_programs(pattern="**/*.mlir"):
    programs = []
    for path in sorted(INPUTS.glob(pattern)):
        *pieces, _ = re.split(r"^func\.func @(\w+)", path.read_text(), flags=re.MULTILINE)
        for above, function in zip(pieces[::2], pieces[1::2], strict=True):
            sizes = [line.split() for line in re.findall(r"// inputs: (.*)", above)]
            kernels = re.search(r"// kernels: (\d+)", above)
            programs.append(Program(path, function, sizes or [[]], kernels and int(kernels[1])))
    return programs


@dataclass
class Runner:
    """warpfold-run with a device, target and strategy chosen."""

    flags: list[str]
    folder: Path

    def check(self, *arguments):
        """Compares with the reference."""
        printed = tool("warpfold-run", *arguments, *self.flags, "--check")
        assert "check passed" in printed
        return printed

    def __call__(self, source, *inputs, outputs=1, check=True):
        """Runs a file or text on arrays, and gives the outputs."""
        if isinstance(source, str):
            (self.folder / "program.mlir").write_text(source)
            source = self.folder / "program.mlir"
        flags = []
        for index, array in enumerate(inputs):
            np.save(self.folder / f"in{index}.npy", array)
            flags.append(f"--input=@{self.folder}/in{index}.npy")
        paths = [self.folder / f"out{index}.npy" for index in range(outputs)]
        flags += [f"--output=@{path}" for path in paths]
        tool("warpfold-run", source, *flags, *self.flags, *["--check"] * check)
        arrays = [np.load(path) for path in paths]
        return arrays[0] if outputs == 1 else arrays
