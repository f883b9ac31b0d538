"""Fits the cost model's corrections to tuner logs, and writes them to lib/Schedule/Fitted.

    warpfold-bench --tune --family=matvec/fit --tune-log=log.jsonl
    python3 bench/fit_cost_model.py log.jsonl

The fit goes on from the present weights, so what earlier logs taught them is kept. The terms are
computed afresh by the present build, so old logs outlive changes to the model.
Cases of the `report` sets are never fitted: they judge the result. Needs PyTorch.
"""

import argparse
import ast
import json
import lzma
import math
import os
import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

ROOT = Path(__file__).resolve().parent.parent
FITTED = ROOT / "lib/Schedule/Fitted"
KINDS = ["Reduction", "Prefix"]
HEADER = "// Written by bench/fit_cost_model.py from times measured on an H100. Do not edit.\n"
BATCH = 128
# Only the schedules near the best need ranking well; slow ones need only look slow.
NEAR_BEST = 0.15
# After this many measurements, the best of them is about as fast as any schedule.
WELL_SEARCHED = 15
RIVALS_BEHIND = 0.05
# Times this close are alike, as a logarithm.
TIE = 0.01
STEPS_PER_DRAW = 400
# How much a case of a set counts. Random shapes are many, and the commonest real ones are few.
IMPORTANCE = {"spread": 0.5, "headline": 2.0, "named": 3.0, "formats": 1.5, "mlp": 3.0}

Key = tuple[str, int]
# For all networks at once: a row of weights for each input, and then a row of biases.
Layers = list[torch.Tensor]


@dataclass
class Kernel:
    """The measured schedules of one kernel of one case."""

    group: str
    ns: dict[str, float] = field(default_factory=dict)
    terms: dict[str, list[float]] = field(default_factory=dict)
    default: str = ""
    # The terms of the schedules that are predicted to be near the best, and were not measured.
    unmeasured: list[list[float]] = field(default_factory=list)
    # The search's knobs for each measured schedule that it still visits.
    knobs: dict[str, tuple[int, ...]] = field(default_factory=dict)


@dataclass
class Model:
    """The networks, on raw terms, and the range of each term that they have seen."""

    layers: Layers
    least: torch.Tensor
    most: torch.Tensor


def read_log(path: Path) -> dict[Key, Kernel]:
    """A final round overrides a quick one."""
    kernels: dict[Key, Kernel] = {}
    data = path.read_bytes()
    for line in (lzma.decompress(data) if path.suffix == ".xz" else data).splitlines():
        record = json.loads(line)
        if "measured_ns" in record:
            key = record["case"], record["kernel"]
            kernel = kernels.setdefault(key, Kernel(record["group"]))
            kernel.ns[record["schedule"]] = record["measured_ns"]
            if record["default"]:
                kernel.default = record["schedule"]
    return kernels


def read_logs(paths: list[Path]) -> dict[Key, Kernel]:
    """A later log overrides an earlier one, whose other times are scaled to agree with it."""
    kernels: dict[Key, Kernel] = {}
    for path in paths:
        for key, kernel in read_log(path).items():
            old = kernels.get(key, Kernel("")).ns
            ratios = [ns / old[schedule] for schedule, ns in kernel.ns.items() if schedule in old]
            scale = statistics.median(ratios or [1])
            kernel.ns = {schedule: ns * scale for schedule, ns in old.items()} | kernel.ns
            kernels[key] = kernel
    return kernels


def candidates(bench: Path, source: str, schedules: Iterable[str] = ()) -> list[dict[str, Any]]:
    """What the build predicts for these schedules, or else for all that its search visits."""
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        Path(file.name).write_text(source)
        flags = [f"--schedule={schedule}" for schedule in schedules]
        command = [str(bench), file.name, "--strategy=auto", "--print=candidates", *flags]
        return [json.loads(line) for line in subprocess.check_output(command).splitlines()]


def add_case_terms(kernels: dict[int, Kernel], source: str, bench: Path) -> None:
    measured = {schedule for kernel in kernels.values() for schedule in kernel.ns}
    predicted: dict[int, float] = {}
    for record in candidates(bench, source, measured):
        kernel = kernels.get(record["kernel"], Kernel(""))
        if record["schedule"] in kernel.ns:
            kernel.terms[record["schedule"]] = record["cost_terms"]
        if record["schedule"] == kernel.default:
            predicted[record["kernel"]] = math.exp(record["cost_terms"][0])
    # Only the whole program was timed. Its time with the defaults is shared out among its kernels
    # as their uncorrected predictions are, which no fit changes.
    total = max(kernel.ns.get(kernel.default, 0) for kernel in kernels.values())
    for number, share in predicted.items():
        kernel, own = kernels[number], total * share / sum(predicted.values())
        others = kernel.ns[kernel.default] - own
        kernel.ns = {schedule: max(ns - others, own / 2) for schedule, ns in kernel.ns.items()}
    if any(is_fitted(own) and len(own.terms) >= WELL_SEARCHED for own in kernels.values()):
        for record in candidates(bench, source):
            kernel = kernels.get(record["kernel"], Kernel(""))
            is_rival = record["predicted_ns"] < (1 + NEAR_BEST) * min(kernel.ns.values(), default=0)
            if record["schedule"] in kernel.ns:
                kernel.knobs[record["schedule"]] = tuple(record["knobs"])
            elif is_rival:
                kernel.unmeasured.append(record["cost_terms"])


def add_terms(kernels: dict[Key, Kernel], bench: Path) -> None:
    """Asks the build for the terms of each measured schedule, and of its rivals."""
    sources: dict[str, str] = {}
    for family in {kernel.group.split("/")[0] for kernel in kernels.values()}:
        printed = subprocess.check_output([bench, f"--family={family}", "--print=mlir"], text=True)
        for source in printed.split("// -----"):
            sources[source.split()[1]] = source
    cases: dict[str, dict[int, Kernel]] = defaultdict(dict)
    for (case, number), kernel in kernels.items():
        cases[case][number] = kernel
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        known = cases.keys() & sources.keys()
        list(pool.map(lambda case: add_case_terms(cases[case], sources[case], bench), known))


def is_fitted(kernel: Kernel) -> bool:
    return "/report" not in kernel.group


def kind_of(kernel: Kernel) -> str:
    return "Prefix" if kernel.group.startswith("prefix/") else "Reduction"


def importance(kernel: Kernel) -> float:
    return IMPORTANCE.get(kernel.group.split()[0].split("/")[1], 1.0)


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


def read_weights(path: Path, count: int) -> Model:
    """The present model. It ignores, so far, any of the `count` terms that are new."""
    least, most, networks = (
        ast.literal_eval(array.translate(str.maketrans("{}", "[]")))
        for array in re.findall(r"= (\{[^;]*);", path.read_text())
    )
    layers = [torch.tensor(layer) for layer in zip(*networks, strict=True)]
    new = count - len(least)
    zeros = torch.zeros(len(networks), new, layers[0].shape[2])
    layers[0] = torch.cat([layers[0][:, :-1], zeros, layers[0][:, -1:]], 1)
    return Model(layers, torch.tensor(least + [math.inf] * new), torch.tensor(most + [0.0] * new))


def find_rivals(kernels: list[Kernel]) -> tuple[torch.Tensor, ...]:
    """The terms of unmeasured schedules that are unlikely to be the best, and their kernels."""
    rivals = [
        (terms, number)
        for number, kernel in enumerate(kernels)
        if len(kernel.terms) >= WELL_SEARCHED
        for terms in kernel.unmeasured
    ]
    return tuple(map(torch.tensor, zip(*rivals, strict=True)))


def fit(kernels: list[Kernel], start: Path, steps: int, rate: float) -> Model:
    torch.manual_seed(0)
    data = [tensors(kernel) for kernel in kernels]
    terms, times = (torch.cat(parts) for parts in zip(*data, strict=True))
    nearness = [0.15 + torch.exp((own.min() - own) / NEAR_BEST) for _, own in data]
    shares = torch.tensor([importance(kernel) for kernel in kernels])
    chance = torch.cat([own / own.sum() ** 0.7 * shares[at] for at, own in enumerate(nearness)])
    mean, spread = terms.mean(0), terms.std(0).clamp(min=0.05)
    counts = torch.tensor([len(own) for _, own in data])
    bests = counts.cumsum(0) - counts + torch.stack([own.argmin() for _, own in data])
    own_bests = bests.repeat_interleave(counts)

    model = read_weights(start, terms.shape[1])
    least, most = model.least.minimum(terms.amin(0)), model.most.maximum(terms.amax(0))
    rivals, rivalled = find_rivals(kernels)
    first = model.layers[0]
    first[:, -1] += mean @ first[:, :-1]
    first[:, :-1] *= spread[:, None]
    layers = [layer.clone().requires_grad_() for layer in model.layers]

    def predict(raw: torch.Tensor) -> torch.Tensor:
        return run(layers, (raw.clamp(least, most) - mean) / spread) + raw[..., 0]

    optimizer = torch.optim.AdamW(layers, weight_decay=0.03, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, total_steps=steps)
    distance = torch.nn.SmoothL1Loss(beta=0.02)
    rival_chance = (shares / rivalled.bincount(minlength=len(shares)).clamp(min=1).sqrt())[rivalled]

    def draw_batches() -> list[torch.Tensor]:
        """A third of the draws go to the slow or unmeasured schedules that would now be picked."""
        with torch.no_grad():
            guesses, rival_guesses = predict(terms).mean(0), predict(rivals).mean(0)
        is_mistaken = (guesses < guesses[own_bests] + TIE) & (times > times[own_bests] + 2 * TIE)
        is_flattered = rival_guesses < guesses[bests[rivalled]] + TIE
        regret = (times - times[own_bests]).clamp(max=NEAR_BEST) * shares.repeat_interleave(counts)
        drawn = [
            torch.multinomial(
                usual / usual.sum() + wrong / wrong.sum().clamp(min=1e-9) / 2,
                STEPS_PER_DRAW * len(first) * BATCH,
                replacement=True,
            )
            for usual, wrong in [
                (chance, regret * is_mistaken),
                (rival_chance, rival_chance * is_flattered),
            ]
        ]
        return list(torch.stack(drawn).view(2, STEPS_PER_DRAW, -1, BATCH).unbind(1))

    batches: list[torch.Tensor] = []
    for _ in range(steps):
        batches = batches or draw_batches()
        batch, others = batches.pop()
        rows = terms[batch], terms[own_bests[batch]], rivals[others], terms[bests[rivalled[others]]]
        own, best, rival, rivalled_best = predict(torch.cat(rows, 1)).chunk(len(rows), 1)
        # What matters most is how far a schedule is behind the best of its kernel.
        behind = distance(own - best, times[batch] - times[own_bests[batch]])
        # The search finds any schedule that the networks flatter.
        flattery = (rivalled_best + RIVALS_BEHIND - rival).relu().mean()
        optimizer.zero_grad()
        torch.autograd.backward(distance(own, times[batch]) / 2 + behind + 2 * flattery)
        optimizer.step()
        rates.step()
    layers = [layer.detach() for layer in layers]
    layers[0][:, :-1] /= spread[:, None]
    layers[0][:, -1] -= mean @ layers[0][:, :-1]
    return Model(layers, least, most)


def report(model: Model, kernels: dict[Key, Kernel]) -> None:
    """Prints how far the best-predicted of the measured schedules is from the best one."""
    losses: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for (case, _), kernel in kernels.items():
        terms, times = tensors(kernel)
        guesses = run(model.layers, terms.clamp(model.least, model.most))
        picked = (guesses.mean(0) + guesses.std(0, correction=0) + terms[:, 0]).argmin()
        losses[kernel.group.split()[0]].append((float(times[picked] - times.min()), case))
    for group, found in sorted(losses.items()):
        mean, (worst, case) = sum(loss for loss, _ in found) / len(found), max(found)
        print(f"{group}: {math.expm1(mean):.1%} behind, at worst {math.expm1(worst):.1%} ({case})")


def write_weights(model: Model, path: Path) -> None:
    def braces(values: torch.Tensor) -> str:
        if values.dim() > 1:
            return "{" + ",\n".join(braces(row) for row in values) + "}"
        return "{" + ", ".join(f"{value:.5g}" for value in values.tolist()) + "}"

    networks = [
        ",\n".join(braces(layer) for layer in own) for own in zip(*model.layers, strict=True)
    ]
    widths = ", ".join(str(layer.shape[1] - 1) for layer in model.layers)
    path.write_text(
        f"{HEADER}constexpr float kLeast[] = {braces(model.least)};\n"
        f"constexpr float kMost[] = {braces(model.most)};\n"
        f"constexpr Network<{widths}> kNetworks[] = {{\n"
        + "".join(f"{{{network}}},\n" for network in networks)
        + "};\n"
    )


def write_favourites(kernels: list[Kernel], path: Path) -> None:
    """The knobs of each kernel's fastest schedule, which every search then tries."""
    fastest = {own.knobs[min(own.knobs, key=own.ns.__getitem__)] for own in kernels if own.knobs}
    rows = "".join(f"{{{', '.join(map(str, knobs))}}},\n" for knobs in sorted(fastest))
    path.write_text(HEADER + rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("logs", type=Path, nargs="+")
    parser.add_argument("--only", choices=KINDS, type=str.title, help="fit just this model")
    parser.add_argument("--bench", type=Path, default=ROOT / "build/bin/warpfold-bench")
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--rate", type=float, default=1e-3, help="the peak learning rate")
    arguments = parser.parse_args()
    torch.set_num_threads(1)

    logged = read_logs(arguments.logs)
    for kind in [arguments.only] if arguments.only else KINDS:
        kernels = {key: kernel for key, kernel in logged.items() if kind_of(kernel) == kind}
        add_terms(kernels, arguments.bench)
        kernels = {key: kernel for key, kernel in kernels.items() if kernel.terms}
        if fitted := [kernel for kernel in kernels.values() if is_fitted(kernel)]:
            weights = FITTED / f"{kind}Weights.inc"
            model = fit(fitted, weights, arguments.steps, arguments.rate)
            report(model, kernels)
            write_weights(model, weights)
            write_favourites(fitted, FITTED / f"{kind}Favourites.inc")


if __name__ == "__main__":
    main()
