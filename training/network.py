"""SmolLM2 with frozen weights and a LoRA adapter, written for training on a processor."""

import json
from pathlib import Path

import gguf
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

RANK, ALPHA = 8, 16
# llama.cpp's names and Hugging Face's, in groups that have one input.
PROJECTIONS = [
    {"attn_q": "self_attn.q_proj", "attn_k": "self_attn.k_proj", "attn_v": "self_attn.v_proj"},
    {"attn_output": "self_attn.o_proj"},
    {"ffn_gate": "mlp.gate_proj", "ffn_up": "mlp.up_proj"},
    {"ffn_down": "mlp.down_proj"},
]


class Int8Matrix:
    """Multiplies in integers, which is twice as fast. A few columns of an activation are far larger
    than the rest, and those stay in floating point, as in LLM.int8 (Dettmers et al., 2022)."""

    OUTLIERS = 16
    # The large columns seldom change, and finding them costs more than using them.
    CALLS_A_SEARCH = 8

    def __init__(self, weight: Tensor) -> None:
        self.columns = weight.T.contiguous().bfloat16()
        # Seven bits, since processors without VNNI add pairs of products in sixteen.
        self.scales = weight.abs().amax(1).clamp(min=1e-9) / 63
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        quantized = (weight / self.scales[:, None]).round().to(torch.int8).contiguous()
        self.packed = torch.ops.onednn.qlinear_prepack(quantized, None)
        self.calls = 0

    def times(self, x: Tensor) -> Tensor:
        if self.calls % self.CALLS_A_SEARCH == 0:
            shares = x / x.abs().amax(1, keepdim=True).clamp(min=1e-30)
            self.outliers = shares.square_().sum(0).topk(self.OUTLIERS).indices
            self.others = torch.ones(x.shape[1]).index_fill_(0, self.outliers, 0)
            self.outlying = self.columns[self.outliers].float()
        self.calls += 1
        rest = x * self.others
        largest = torch.maximum(rest.amax(1, keepdim=True), -rest.amin(1, keepdim=True))
        scale = largest.clamp(min=1e-30) / 127
        levels = torch.addcmul(torch.tensor(128.5), rest, 1 / scale, out=rest).to(torch.uint8)
        weight = self.packed, self.scales, self.zeros
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 128, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.mul_(scale).addmm_(x.index_select(1, self.outliers), self.outlying)


class FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: "FrozenProduct", x: Tensor, weight: Int8Matrix, back: Int8Matrix) -> Tensor:
        ctx.back = back
        return weight.times(x)

    @staticmethod
    def backward(ctx: "FrozenProduct", gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.back.times(gradient), None, None


class Projections(nn.Module):
    """Linear layers that have one input, each with its own low-rank update if `adapted`."""

    def __init__(self, weights: dict[str, Tensor], adapted: bool) -> None:
        super().__init__()
        joined = torch.cat(list(weights.values())).float()
        self.names, self.widths = list(weights), [len(weight) for weight in weights.values()]
        self.weight = Int8Matrix(joined)
        self.back = Int8Matrix(joined.T) if adapted else None
        if adapted:
            inputs = joined.shape[1]
            self.a = nn.Parameter(torch.randn(RANK * len(weights), inputs) / (3 * inputs) ** 0.5)
            self.b = nn.ParameterList(torch.zeros(width, RANK) for width in self.widths)

    def forward(self, x: Tensor) -> list[Tensor]:
        if self.back is None:
            return list(self.weight.times(x).split(self.widths, 1))
        frozen = FrozenProduct.apply(x, self.weight, self.back).split(self.widths, 1)
        low = (x @ self.a.T * (ALPHA / RANK)).split(RANK, 1)
        return [torch.addmm(y, z, b.T) for y, z, b in zip(frozen, low, self.b, strict=True)]


class Network(nn.Module):
    """The lowest third of the layers has no adapter, so no gradient has to pass through it."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.config = json.loads((folder / "config.json").read_text())
        weights = load_file(folder / "model.safetensors")
        count = self.config["num_hidden_layers"]
        self.head_width = self.config["hidden_size"] // self.config["num_attention_heads"]
        self.embeddings = weights["model.embed_tokens.weight"].float()
        self.norms = {name: weight.float() for name, weight in weights.items() if "norm" in name}

        def group(layer: int, names: dict[str, str]) -> Projections:
            own = {n: weights[f"model.layers.{layer}.{hf}.weight"] for n, hf in names.items()}
            return Projections(own, adapted=layer >= count // 3)

        self.layers = nn.ModuleList(
            nn.ModuleList(group(layer, names) for names in PROJECTIONS) for layer in range(count)
        )

    def forward(self, tokens: Tensor, positions: Tensor, sees: Tensor) -> Tensor:
        """The last states of several sequences in a row, where `sees` says who attends to whom."""
        steps = torch.arange(0, self.head_width, 2) / self.head_width
        angles = (positions[:, None] * self.config["rope_theta"] ** -steps).repeat(1, 2)
        cos, sin = angles.cos(), angles.sin()
        mask = torch.zeros(sees.shape).masked_fill_(~sees, -torch.inf)

        def heads(x: Tensor) -> Tensor:
            return x.unflatten(1, (-1, self.head_width)).transpose(0, 1)[None]

        def rotated(x: Tensor) -> Tensor:
            first, second = x.chunk(2, -1)
            return torch.addcmul(x * cos, torch.cat([-second, first], -1), sin)

        x = self.embeddings[tokens]
        for number, (qkv, output, gate_up, down) in enumerate(self.layers):
            q, k, v = map(heads, qkv(self.norm(x, f"layers.{number}.input_layernorm")))
            mixed = functional.scaled_dot_product_attention(rotated(q), rotated(k), v, mask, enable_gqa=True)
            x = x + output(mixed[0].transpose(0, 1).flatten(1))[0]
            gate, up = gate_up(self.norm(x, f"layers.{number}.post_attention_layernorm"))
            x = x + down(functional.silu(gate) * up)[0]
        return self.norm(x, "norm")

    def norm(self, x: Tensor, name: str) -> Tensor:
        weight = self.norms[f"model.{name}.weight"]
        return functional.rms_norm(x, weight.shape, weight, self.config["rms_norm_eps"])

    def write_adapter(self, path: Path) -> None:
        writer = gguf.GGUFWriter(path, "llama")
        writer.add_type(gguf.GGUFType.ADAPTER)
        writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
        writer.add_float32(gguf.Keys.Adapter.LORA_ALPHA, ALPHA)
        for number, layer in enumerate(self.layers):
            for group in filter(lambda group: group.back, layer):
                for name, a, b in zip(group.names, group.a.split(RANK), group.b, strict=True):
                    if name in ("attn_q", "attn_k"):
                        # llama.cpp rotates neighbouring rows, and Hugging Face a head's two halves.
                        b = b.view(-1, 2, self.head_width // 2, RANK).transpose(1, 2).flatten(0, 2)
                    for side, factor in (("a", a), ("b", b)):
                        tensor = factor.detach().half().numpy()
                        writer.add_tensor(f"blk.{number}.{name}.weight.lora_{side}", tensor)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
