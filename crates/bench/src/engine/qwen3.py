"""Saves a model of Qwen3-0.6B's shape, with random weights: `qwen3.py FOLDER`."""

import itertools
import string
import sys

import tokenizers
import torch
import transformers

MARKERS = ["<|im_start|>", "<|im_end|>", "<think>", "</think>"]
# The published model's ordinary tokens. Its table of embeddings is a little longer.
WORDS = 151_643


def tokenizer() -> transformers.Qwen2Tokenizer:
    """Every byte, and as many short runs of letters as make a vocabulary of the real size."""
    texts = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    runs = (
        "".join(letters) for length in (2, 3, 4) for letters in itertools.product(string.ascii_letters, repeat=length)
    )
    longer = list(itertools.islice(runs, WORDS - len(texts)))
    return transformers.Qwen2Tokenizer(
        vocab={text: index for index, text in enumerate(texts + longer)},
        merges=[(text[:-1], text[-1]) for text in longer],
        extra_special_tokens=MARKERS,
    )


def main() -> None:
    torch.manual_seed(0)
    config = transformers.Qwen3Config(
        hidden_size=1024,
        intermediate_size=3072,
        num_hidden_layers=28,
        num_attention_heads=16,
        num_key_value_heads=8,
        max_position_embeddings=40_960,
        tie_word_embeddings=True,
        rope_parameters={"rope_type": "default", "rope_theta": 1e6},
    )
    model = transformers.Qwen3ForCausalLM(config)
    # Gains of one would hide a norm that is applied to the wrong features.
    for name, weight in model.named_parameters():
        if "norm" in name:
            torch.nn.init.uniform_(weight, 0.7, 1.7)
    model.bfloat16().save_pretrained(sys.argv[1])
    tokenizer().save_pretrained(sys.argv[1])


if __name__ == "__main__":
    main()
