"""A gated MLP whose hidden units are shared out between ranks.

Each rank runs its share as one Warpfold program, and torch.distributed sums the results. With
`--backend=gloo` the tensors are on the CPU. `--backend=nccl` takes a GPU for each rank; it has not
been tested on several GPUs.
"""

import argparse
import tempfile

import torch
import torch.distributed as dist
from torch.nn.functional import linear, silu

import warpfold.torch

TOKENS, WIDTH, HIDDEN = 4, 256, 1024


def mlp(x: torch.Tensor, gate: torch.Tensor, up: torch.Tensor, down: torch.Tensor) -> torch.Tensor:
    return linear(silu(linear(x, gate)) * linear(x, up), down)


def run(rank: int, ranks: int, backend: str, folder: str) -> None:
    device = f"cuda:{rank}" if backend == "nccl" else "cpu"
    dist.init_process_group(backend, f"file://{folder}/meeting", world_size=ranks, rank=rank)
    torch.manual_seed(0)
    x = torch.randn(TOKENS, WIDTH).to(device)
    gate, up = (torch.randn(2, HIDDEN, WIDTH) / WIDTH**0.5).to(device)
    down = (torch.randn(WIDTH, HIDDEN) / HIDDEN**0.5).to(device)

    # Rows of the first two matrices go with columns of the last.
    share = gate.chunk(ranks)[rank], up.chunk(ranks)[rank], down.chunk(ranks, dim=1)[rank]
    y = torch.compile(mlp, backend=warpfold.torch.backend)(x, *share)
    dist.all_reduce(y)

    torch.testing.assert_close(y, mlp(x, gate, up, down))
    print(f"rank {rank} matches the whole MLP", flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--backend", choices=["gloo", "nccl"], default="gloo")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as meeting_place:
        arguments = options.ranks, options.backend, meeting_place
        torch.multiprocessing.spawn(run, arguments, nprocs=options.ranks)
