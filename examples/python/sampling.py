"""Top-k and top-p sampling in plain PyTorch, which the backend takes as one program."""

import torch

import warpfold.torch


def sample(logits: torch.Tensor, draws: torch.Tensor, top_p: float, top_k: int = 0) -> torch.Tensor:
    """A token for each row of `logits`. `draws` is a column of uniform numbers in [0, 1)."""
    ordered, tokens = logits.topk(top_k) if top_k else logits.sort(descending=True, stable=True)
    shares = ordered.softmax(-1)
    sums = shares.cumsum(-1)
    # A token stays if those before it fall short of top_p, so the first always does.
    total = torch.where(sums - shares < top_p, sums, 0).amax(-1, keepdim=True)
    return tokens.gather(-1, (sums < draws * total).sum(-1, keepdim=True))


def make_inputs(device: str, vocabulary: int) -> list[torch.Tensor]:
    return [4 * torch.randn(4, vocabulary, device=device), torch.rand(4, 1, device=device)]


if __name__ == "__main__":
    torch.manual_seed(0)
    inputs = make_inputs("cuda" if torch.cuda.is_available() else "cpu", 32000)
    for count in (0, 50):
        with warpfold.torch.recording() as reports:
            picked = torch.compile(sample, backend="warpfold", dynamic=False)(*inputs, 0.9, count)
        assert torch.equal(picked, sample(*inputs, 0.9, count)) and not reports[0].left
        print(f"top_k={count}: the tokens {picked.flatten().tolist()} match PyTorch's")
