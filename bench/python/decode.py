"""Times greedy decoding of a Llama with random weights, by the same loop for every contender.

One step is a forward pass on a static cache and an argmax. Every contender but `eager` replays that
step from a CUDA graph. A contender that fails is reported, and the rest go on.
"""

import argparse
import statistics
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

import torch
from transformers import AutoModelForCausalLM, LlamaConfig, StaticCache

import warpfold.torch

# Width, hidden units, layers and vocabulary.
SIZES = {
    "tiny": (128, 256, 2, 512),
    "1b": (2048, 8192, 16, 128256),
    "8b": (4096, 14336, 32, 128256),
}
# `warpfold-int4` quantizes the model, so it comes last.
CONTENDERS = ["eager", "warpfold", "inductor", "warpfold-int4"]
PROMPT, WARM_UP, ROUNDS = 32, 3, 4
MAX_ERROR = 0.1


def make_model(size: str, device: str) -> Any:
    width, hidden, layers, vocabulary = SIZES[size]
    config = LlamaConfig(
        vocab_size=vocabulary,
        hidden_size=width,
        intermediate_size=hidden,
        num_hidden_layers=layers,
        num_attention_heads=32,
        num_key_value_heads=8,
        tie_word_embeddings=size != "8b",
    )
    with torch.device(device):
        return AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()


def start(model: Any, prompt: torch.Tensor, steps: int) -> Callable[[], torch.Tensor]:
    """Reads the prompt, and gives a function that decodes one token and returns its logits."""
    cache = StaticCache(config=model.config, max_cache_len=PROMPT + steps)
    model(prompt, past_key_values=cache)
    token = prompt[:, :1].clone()

    def step() -> torch.Tensor:
        logits = model(token, past_key_values=cache).logits[:, -1]
        token.copy_(logits.argmax(-1, keepdim=True))
        return logits

    return step


def measure(name: str, model: Any, prompt: torch.Tensor, options: argparse.Namespace) -> float:
    """Prints a row, and gives the microseconds a step."""
    is_gpu, steps = prompt.is_cuda, options.steps
    wait = torch.cuda.synchronize if is_gpu else lambda: None
    length = steps * (ROUNDS + 1) + WARM_UP
    wanted, step = start(model, prompt, length)().float(), start(model, prompt, length)
    if name != "eager":
        torch.compiler.reset()
        step = torch.compile(step, backend=name.partition("-")[0], fullgraph=True, dynamic=False)
    began = time.perf_counter()
    with warpfold.torch.recording() as reports:
        error = float((step().float() - wanted).norm() / wanted.norm())
    first_call = time.perf_counter() - began
    if not error <= MAX_ERROR:
        raise RuntimeError(f"the logits differ from eager's by {error:.3g} of their size")

    for _ in range(WARM_UP - 1):
        step()
    run: Callable[[], Any] = step
    if is_gpu and name != "eager":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            step()
        run = graph.replay
    samples = []
    for _ in range(ROUNDS):
        wait()
        began = time.perf_counter()
        for _ in range(steps):
            run()
        wait()
        samples.append((time.perf_counter() - began) * 1e6 / steps)
    each = statistics.median(samples)
    print(
        f"{options.size} x {len(prompt)} {name:14} {each:9.0f} us a step "
        f"{len(prompt) * 1e6 / each:7.0f} tokens/s   first call {first_call:5.1f} s   "
        f"logits off by {error:.1e}",
        flush=True,
    )
    if options.profile and name != "eager":
        print(*reports, sep="\n")
        distinct = {program.source: program for report in reports for program in report.programs}
        print(*(program.explain() for program in distinct.values()), sep="\n")
        with torch.profiler.profile() as profile:
            run()
            wait()
        print(profile.key_averages().table(sort_by="self_device_time_total", row_limit=25))
    return each


@torch.no_grad()
def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="1b")
    parser.add_argument("--sequences", type=int, nargs="+", default=[4])
    parser.add_argument("--contenders", choices=CONTENDERS, nargs="+", default=CONTENDERS)
    parser.add_argument("--steps", type=int, default=31, help="in each timed round")
    parser.add_argument("--profile", action="store_true", help="print the kernels and their times")
    options = parser.parse_args()

    device = "cuda" if torch.cuda.is_available() else "cpu"
    print(torch.cuda.get_device_name() if device == "cuda" else "no GPU: these are simulator times")
    torch.manual_seed(0)
    model, failed = make_model(options.size, device), False
    times: dict[tuple[str, int], float] = {}
    for name in sorted(options.contenders, key=CONTENDERS.index):
        for sequences in options.sequences:
            try:
                if name == "warpfold-int4":
                    warpfold.torch.quantize_linears(model, "int4_tiled_v1")
                prompt = torch.randint(500, (sequences, PROMPT), device=device)
                times[name, sequences] = measure(name, model, prompt, options)
            except Exception:
                print(f"{name} failed:\n{traceback.format_exc(limit=-4)}", flush=True)
                failed = True
    for (name, sequences), each in times.items():
        if name.startswith("warpfold") and ("inductor", sequences) in times:
            ratio = times["inductor", sequences] / each
            print(f"{name} at {sequences} sequences: {ratio:.2f}x Inductor's tokens a second")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
