"""Whole language models under the backend."""

import pytest
import torch
from torch.testing import assert_close
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, StaticCache

import warpfold.torch

pytestmark = pytest.mark.filterwarnings("error:Warpfold leaves part")

PRETRAINED = "HuggingFaceTB/SmolLM2-135M-Instruct"


@torch.no_grad()
def decode(model, forward, prompt, steps):
    """The logits of each greedy step. The prompt itself runs eagerly."""
    cache = StaticCache(config=model.config, max_cache_len=prompt.shape[1] + steps)
    logits = [model(prompt, past_key_values=cache).logits[:, -1]]
    for _ in range(steps):
        token = logits[-1].argmax(-1, keepdim=True)
        logits.append(forward(token, past_key_values=cache).logits[:, -1])
    return torch.stack(logits)


def compare(model, prompt, steps):
    with warpfold.torch.recording() as reports:
        got = decode(model, torch.compile(model, backend="warpfold"), prompt, steps)
    assert_close(got, decode(model, model, prompt, steps), atol=1e-3, rtol=1e-3)
    (report,) = reports
    assert {op for op, _ in report.left} == {"_assert_async.msg"}, report
    return got


def test_llama_decodes(device):
    sizes = {"hidden_size": 64, "intermediate_size": 160, "vocab_size": 300}
    config = LlamaConfig(**sizes, num_hidden_layers=2, num_attention_heads=4, num_key_value_heads=2)
    model = AutoModelForCausalLM.from_config(config).to(device).eval()
    compare(model, torch.randint(300, (4, 5), device=device), steps=3)


def test_pretrained_weights():
    try:
        tokenizer = AutoTokenizer.from_pretrained(PRETRAINED)
        model = AutoModelForCausalLM.from_pretrained(PRETRAINED, dtype=torch.float32)
    except OSError as error:
        pytest.skip(f"cannot download {PRETRAINED}: {error}")
    prompt = tokenizer("The capital of France", return_tensors="pt").input_ids
    assert tokenizer.decode(compare(model, prompt, steps=1)[-1].argmax(-1)) == " Paris"
