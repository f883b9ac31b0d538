"""Runs every .mlir and .test file under test/, outside Unit, Integration and Inputs folders.

Substitutions: %root is the source tree, %build the build tree; %python, %cc and %cxx are programs.
Features: `cuda-assembler` (a CUDA toolkit, to make cubins), `cuobjdump`, `nvdisasm`, `gpu` and
`sanitized`.
"""

import ctypes
import os
import shutil
import sys
from pathlib import Path

import lit.formats

config.name = "Warpfold"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "Integration", "Unit"]
config.test_source_root = os.path.join(config.source_dir, "test")
config.test_exec_root = os.path.join(config.build_dir, "test")
config.substitutions += [
    ("%root", config.source_dir),
    ("%build", config.build_dir),
    ("%python", sys.executable),
    ("%cc", config.c_compiler),
    ("%cxx", config.cxx_compiler),
]

for name in ["CUDA_HOME", "CUDA_PATH", "CUDA_VISIBLE_DEVICES", "ROCM_PATH", "HOME", "ASAN_OPTIONS"]:
    if name in os.environ:
        config.environment[name] = os.environ[name]
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.build_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)


def has_cuda_assembler():
    roots = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    return shutil.which("ptxas") or any(Path(root, "bin/ptxas").exists() for root in roots if root)


def has_gpu():
    for library, start, count_devices in [
        ("libcuda.so.1", "cuInit", "cuDeviceGetCount"),
        ("libamdhip64.so", "hipInit", "hipGetDeviceCount"),
    ]:
        try:
            driver = ctypes.CDLL(library)
        except OSError:
            continue
        count = ctypes.c_int()
        if driver[start](0) == 0 and driver[count_devices](ctypes.byref(count)) == 0 and count:
            return True
    return False


features = {
    "cuda-assembler": has_cuda_assembler(),
    "cuobjdump": shutil.which("cuobjdump"),
    "nvdisasm": shutil.which("nvdisasm"),
    "gpu": has_gpu(),
    "sanitized": config.sanitized == "ON",
}
config.available_features.update(name for name, present in features.items() if present)
