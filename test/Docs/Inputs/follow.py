"""Runs the `console` blocks of a page in one shell, and looks in order for the lines shown.

In those lines `...` stands for any text, and a run of spaces for any other.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

root, build, page = map(Path, sys.argv[1:])
transcript = "".join(re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S))
steps = [step.splitlines() for step in re.split(r"^\$ ", transcript, flags=re.M)[1:]]
script = "".join(f"{command} || exit; printf '\\0'\n" for command, *_ in steps)

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "examples").symlink_to(root / "examples")
    Path(folder, "build").symlink_to(build)
    shell = ["bash", "-c", "exec 2>&1\n" + script]
    done = subprocess.run(shell, cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
outputs = done.stdout.split("\0")
if done.returncode != 0 or not steps:
    sys.exit(f"{page}: step {len(outputs)} failed:\n{outputs[-1]}")

for (command, *shown), output in zip(steps, outputs, strict=False):
    printed = (" ".join(line.split()) for line in output.splitlines())
    for line in shown:
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
        if pattern != ".*" and not any(re.fullmatch(pattern, each) for each in printed):
            sys.exit(f"{page}: `{command}` did not print: {line}\n{output}")
