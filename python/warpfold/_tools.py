"""Console scripts that hand over to the executables in the wheel."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import NoReturn


def _run(name: str) -> NoReturn:
    os.execv(Path(__file__).parent / "bin" / name, [name, *sys.argv[1:]])


compile_main = partial(_run, "warpfold-compile")
opt_main = partial(_run, "warpfold-opt")
run_main = partial(_run, "warpfold-run")
