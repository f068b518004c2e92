"""What Hugging Face's transformers makes of a model: `logits.py FOLDER < tokens.json`.

The input is a list of pieces, each a list of token ids. The output is JSON, with the model's
`config` as transformers would save it, and the `logits` after each piece.
"""

import itertools
import json
import sys

import torch
import transformers


def main() -> None:
    pieces: list[list[int]] = json.load(sys.stdin)
    model = transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1], dtype=torch.float32)
    tokens = torch.tensor([list(itertools.chain(*pieces))])
    ends = torch.tensor([len(piece) for piece in pieces]).cumsum(0) - 1
    with torch.inference_mode():
        logits = model(tokens, logits_to_keep=ends, use_cache=False).logits[0].tolist()
    rounded = [[round(logit, 3) for logit in row] for row in logits]
    json.dump({"config": model.config.to_diff_dict(), "logits": rounded}, sys.stdout)


if __name__ == "__main__":
    main()
