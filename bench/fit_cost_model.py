"""Fits the cost model's correction to tuner logs and writes lib/Schedule/CorrectionWeights.inc.

    warpfold-bench --tune --family=matvec/fit --tune-log=log.jsonl
    python3 bench/fit_cost_model.py log.jsonl

The terms are computed afresh by the present build, so old logs outlive changes to the model.
Cases of the `report` sets are never fitted: they judge the result. Needs PyTorch.
"""

import argparse
import itertools
import json
import math
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import torch

ROOT = Path(__file__).resolve().parent.parent
NETWORKS, WIDTHS, BATCH = 4, (48, 24), 192
# Only the schedules near the best need ranking well; slow ones need only look slow.
NEAR_BEST = 0.15

Key = tuple[str, int]
# For all networks at once: a row of weights for each input, and then a row of biases.
Layers = list[torch.Tensor]


@dataclass
class Kernel:
    """The measured schedules of one kernel of one case."""

    group: str
    ns: dict[str, float] = field(default_factory=dict)
    terms: dict[str, list[float]] = field(default_factory=dict)


def read_logs(paths: list[Path]) -> dict[Key, Kernel]:
    """A later log overrides an earlier one, and a final round a quick one."""
    kernels: dict[Key, Kernel] = {}
    for path in paths:
        for line in path.read_text().splitlines():
            record = json.loads(line)
            if "measured_ns" in record:
                key = record["case"], record["kernel"]
                kernel = kernels.setdefault(key, Kernel(record["group"]))
                kernel.ns[record["schedule"]] = record["measured_ns"]
    # The time of a program of several kernels is not that of any one of them.
    several = {case for case, number in kernels if number > 0}
    return {key: kernel for key, kernel in kernels.items() if key[0] not in several}


def add_terms(kernels: dict[Key, Kernel], bench: Path) -> None:
    """Asks the build for the terms of each measured schedule."""
    sources: dict[str, str] = {}
    for family in {kernel.group.split("/")[0] for kernel in kernels.values()}:
        printed = subprocess.check_output([bench, f"--family={family}", "--print=mlir"], text=True)
        for source in printed.split("// -----"):
            sources[source.split()[1]] = source
    cases: dict[str, set[str]] = defaultdict(set)
    for (case, _), kernel in kernels.items():
        cases[case] |= kernel.ns.keys()
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        for case in cases.keys() & sources.keys():
            Path(file.name).write_text(sources[case])
            flags = [f"--schedule={schedule}" for schedule in cases[case]]
            command = [str(bench), file.name, "--strategy=auto", "--print=candidates", *flags]
            for line in subprocess.check_output(command, text=True).splitlines():
                record = json.loads(line)
                kernel = kernels.get((case, record["kernel"]), Kernel(""))
                if record["schedule"] in kernel.ns:
                    kernel.terms[record["schedule"]] = record["cost_terms"]


def tensors(kernel: Kernel) -> tuple[torch.Tensor, torch.Tensor]:
    """Terms, and the logarithm of the measured times."""
    times = [math.log(kernel.ns[schedule]) for schedule in kernel.terms]
    return torch.tensor(list(kernel.terms.values())), torch.tensor(times)


def run(layers: Layers, values: torch.Tensor) -> torch.Tensor:
    """Each network's output."""
    for layer in layers:
        values = values @ layer[:, :-1] + layer[:, -1:]
        values = values[..., 0] if layer is layers[-1] else values.relu()
    return values


def fit(kernels: list[Kernel], steps: int) -> tuple[Layers, torch.Tensor]:
    """The networks, on raw terms, and all the terms that they have seen."""
    torch.manual_seed(0)
    data = [tensors(kernel) for kernel in kernels]
    terms, times = (torch.cat(parts) for parts in zip(*data, strict=True))
    nearness = [0.15 + torch.exp((own.min() - own) / NEAR_BEST) for _, own in data]
    chance = torch.cat([weights / weights.sum() ** 0.7 for weights in nearness])
    mean, spread = terms.mean(0), terms.std(0).clamp(min=0.05)
    inputs, wanted = (terms - mean) / spread, times - terms[:, 0]

    layers = [
        (torch.randn(NETWORKS, rows + 1, columns) / (2 * rows) ** 0.5).requires_grad_()
        for rows, columns in itertools.pairwise((terms.shape[1], *WIDTHS, 1))
    ]
    optimizer = torch.optim.AdamW(layers, weight_decay=0.03, fused=True)
    rate = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=steps)
    drawn = torch.multinomial(chance, steps * NETWORKS * BATCH, replacement=True)
    for batch in drawn.view(steps, NETWORKS, BATCH):
        guesses = run(layers, inputs[batch])
        optimizer.zero_grad()
        torch.autograd.backward(torch.nn.SmoothL1Loss(beta=0.02)(guesses, wanted[batch]))
        optimizer.step()
        rate.step()
    layers = [layer.detach() for layer in layers]
    layers[0][:, :-1] /= spread[:, None]
    layers[0][:, -1] -= mean @ layers[0][:, :-1]
    return layers, terms


def report(layers: Layers, kernels: dict[Key, Kernel]) -> None:
    """Prints how far the best-predicted of the measured schedules is from the best one."""
    losses: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for (case, _), kernel in kernels.items():
        terms, times = tensors(kernel)
        guesses = run(layers, terms)
        picked = (guesses.mean(0) + guesses.std(0, correction=0) + terms[:, 0]).argmin()
        losses[kernel.group.split()[0]].append((float(times[picked] - times.min()), case))
    for group, found in sorted(losses.items()):
        mean, (worst, case) = sum(loss for loss, _ in found) / len(found), max(found)
        print(f"{group}: {math.expm1(mean):.1%} behind, at worst {math.expm1(worst):.1%} ({case})")


def write(layers: Layers, terms: torch.Tensor, path: Path) -> None:
    def braces(values: torch.Tensor) -> str:
        if values.dim() > 1:
            return "{" + ",\n".join(braces(row) for row in values) + "}"
        return "{" + ", ".join(f"{value:.5g}" for value in values.tolist()) + "}"

    networks = [",\n".join(braces(layer) for layer in own) for own in zip(*layers, strict=True)]
    path.write_text(
        "// Written by bench/fit_cost_model.py from times measured on an H100. Do not edit.\n"
        f"constexpr float kLeast[] = {braces(terms.amin(0))};\n"
        f"constexpr float kMost[] = {braces(terms.amax(0))};\n"
        f"constexpr Network<{terms.shape[1]}, {WIDTHS[0]}, {WIDTHS[1]}> kNetworks[] = {{\n"
        + "".join(f"{{{network}}},\n" for network in networks)
        + "};\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("logs", type=Path, nargs="+")
    parser.add_argument("--bench", type=Path, default=ROOT / "build/bin/warpfold-bench")
    parser.add_argument("--steps", type=int, default=50000)
    arguments = parser.parse_args()
    torch.set_num_threads(1)

    kernels = read_logs(arguments.logs)
    add_terms(kernels, arguments.bench)
    kernels = {key: kernel for key, kernel in kernels.items() if kernel.terms}
    fitted = [kernel for kernel in kernels.values() if "/report" not in kernel.group]
    layers, terms = fit(fitted, arguments.steps)
    report(layers, kernels)
    write(layers, terms, ROOT / "lib/Schedule/CorrectionWeights.inc")


if __name__ == "__main__":
    main()
