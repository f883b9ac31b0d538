"""Fits the cost model's correction to tuner logs and writes lib/Schedule/CorrectionWeights.inc.

    warpfold-bench --tune --family=matvec/fit --tune-log=log.jsonl
    python3 bench/fit_cost_model.py log.jsonl

The terms are computed afresh by the present build, so old logs outlive changes to the model.
Cases of the `report` sets are never fitted: they judge the result. Needs PyTorch.
"""

import argparse
import json
import math
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import torch

ROOT = Path(__file__).resolve().parent.parent
WIDTHS = (48, 24)
# Only the schedules near the best need ranking well; slow ones need only look slow.
NEAR_BEST = 0.15

Key = tuple[str, int]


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
    return kernels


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


def fit(kernels: list[Kernel], steps: int) -> tuple[torch.nn.Sequential, torch.Tensor]:
    """The network, on raw terms, and all the terms that it has seen."""
    torch.manual_seed(0)
    data = [tensors(kernel) for kernel in kernels]
    terms, times = (torch.cat(parts) for parts in zip(*data, strict=True))
    nearness = [0.1 + torch.exp((own.min() - own) / NEAR_BEST) for _, own in data]
    chance = torch.cat([weights / weights.sum().sqrt() for weights in nearness])
    mean, spread = terms.mean(0), terms.std(0).clamp(min=0.05)
    inputs, wanted = (terms - mean) / spread, times - terms[:, 0]

    first = torch.nn.Linear(terms.shape[1], WIDTHS[0])
    network = torch.nn.Sequential(
        first,
        torch.nn.ReLU(),
        torch.nn.Linear(*WIDTHS),
        torch.nn.ReLU(),
        torch.nn.Linear(WIDTHS[1], 1),
    )
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    rate = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=steps)
    for batch in torch.multinomial(chance, steps * 256, replacement=True).split(256):
        error = network(inputs[batch])[:, 0] - wanted[batch]
        # A search finds whatever is predicted too fast, so that is the worse mistake.
        loss = torch.nn.functional.smooth_l1_loss(error, 0 * error, beta=0.02, reduction="none")
        optimizer.zero_grad()
        (loss * torch.where(error < 0, 1.5, 1.0)).mean().backward()
        optimizer.step()
        rate.step()
    with torch.no_grad():
        first.weight /= spread
        first.bias -= first.weight @ mean
    return network, terms


def report(network: torch.nn.Sequential, kernels: dict[Key, Kernel]) -> None:
    """Prints how far the best-predicted of the measured schedules is from the best one."""
    losses: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for (case, _), kernel in kernels.items():
        terms, times = tensors(kernel)
        picked = (network(terms)[:, 0] + terms[:, 0]).argmin()
        losses[kernel.group.split()[0]].append((float(times[picked] - times.min()), case))
    for group, found in sorted(losses.items()):
        mean, (worst, case) = sum(loss for loss, _ in found) / len(found), max(found)
        print(f"{group}: {math.expm1(mean):.1%} behind, at worst {math.expm1(worst):.1%} ({case})")


def write(network: torch.nn.Sequential, terms: torch.Tensor, path: Path) -> None:
    def row(values: torch.Tensor) -> str:
        return "{" + ", ".join(f"{value:.4e}" for value in values.tolist()) + "}"

    lines = [
        "// Written by bench/fit_cost_model.py from times measured on an H100. Do not edit.",
        f"constexpr float kLeast[] = {row(terms.amin(0))};",
        f"constexpr float kMost[] = {row(terms.amax(0))};",
    ]
    layers = [layer for layer in network if isinstance(layer, torch.nn.Linear)]
    for name, layer in zip(("kFirst", "kSecond", "kLast"), layers, strict=True):
        lines.append(f"constexpr Layer<{layer.in_features}, {layer.out_features}> {name} = {{")
        lines += [f"    {row(own)}," for own in torch.cat([layer.weight, layer.bias[:, None]], 1)]
        lines.append("};")
    path.write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("logs", type=Path, nargs="+")
    parser.add_argument("--bench", type=Path, default=ROOT / "build/bin/warpfold-bench")
    parser.add_argument("--steps", type=int, default=30000)
    arguments = parser.parse_args()
    torch.set_num_threads(1)

    kernels = read_logs(arguments.logs)
    add_terms(kernels, arguments.bench)
    kernels = {key: kernel for key, kernel in kernels.items() if kernel.terms}
    fitted = [kernel for kernel in kernels.values() if "/report" not in kernel.group]
    network, terms = fit(fitted, arguments.steps)
    with torch.no_grad():
        report(network, kernels)
        write(network, terms, ROOT / "lib/Schedule/CorrectionWeights.inc")


if __name__ == "__main__":
    main()
