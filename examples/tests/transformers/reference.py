"""What transformers computes on PyTorch's CPU back end, in f32.

`classify MODEL`, `embed MODEL` and `generate MODEL` answer each line of JSON with one line of JSON.
`save FOLDER TOKENIZER` writes tiny seeded decoders, with settings that the real one lacks.
`save-resnets FOLDER` does the same for ResNets, and `save-cased FOLDER MODEL` for an encoder.
"""

import functools
import json
import math
import shutil
import sys
import time
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import hf_hub_download

# Its factories pick their class at run time, so their annotations say nothing useful.
hf: Any = transformers

NEW_TOKENS = 32
# From all-MiniLM-L6-v2's model card, as are the mean and the normalisation.
SENTENCE_TOKENS = 256
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
TINY: dict[str, tuple[str, dict[str, Any]]] = {
    "llama3": ("llama", {"rope_parameters": LLAMA3_ROPE, "head_dim": 16}),
    "linear": ("llama", {"rope_parameters": {"rope_type": "linear", "factor": 4.0}}),
    "biased": ("llama", {"attention_bias": True, "mlp_bias": True}),
    "mistral": ("mistral", {"sliding_window": 128}),
    "qwen2": ("qwen2", {"tie_word_embeddings": True}),
    "qwen3": ("qwen3", {"head_dim": 16, "attention_bias": True}),
}
# Changes to the files of the tiny "llama3", as people publish them.
EDITS: dict[str, dict[str, dict[str, Any]]] = {
    "empty_scaling": {"config.json": {"rope_scaling": {}}},
    "outer_context": {"config.json": {"original_max_position_embeddings": 8}},
    "null_end": {
        "config.json": {"eos_token_id": [*range(1, 49152, 2)]},
        "generation_config.json": {"eos_token_id": None},
    },
    "penalty": {"generation_config.json": {"repetition_penalty": 0.6}},
    "unused_mark": {"tokenizer_config.json": {"add_bos_token": True}},
}

TINY_RESNETS: dict[str, dict[str, Any]] = {
    "basic": {"layer_type": "basic"},
    "early": {"downsample_in_first_stage": True, "downsample_in_bottleneck": True},
}


def classify(name: str) -> None:
    """Gives the logits for each square image's pixel values, and times that."""
    model = hf.AutoModelForImageClassification.from_pretrained(
        name, dtype=torch.float32
    )
    for line in sys.stdin:
        values = torch.tensor(json.loads(line))
        pixels = values.view(1, 3, math.isqrt(len(values) // 3), -1)
        seconds = []
        for _ in range(3):
            start = time.perf_counter()
            logits = model(pixels).logits[0]
            seconds.append(time.perf_counter() - start)
        label = model.config.id2label[int(logits.argmax())]
        answer = {"logits": logits.tolist(), "label": label, "seconds": min(seconds)}
        print(json.dumps(answer), flush=True)


def embed(name: str) -> None:
    """Embeds each list of texts as one padded batch."""
    tokenizer = hf.AutoTokenizer.from_pretrained(name)
    model = hf.AutoModel.from_pretrained(name, dtype=torch.float32)
    for line in sys.stdin:
        batch = tokenizer(
            json.loads(line),
            padding=True,
            truncation=True,
            max_length=SENTENCE_TOKENS,
            return_tensors="pt",
        )
        mask = batch["attention_mask"].unsqueeze(-1)
        mean = (model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)
        print(json.dumps(torch.nn.functional.normalize(mean).tolist()), flush=True)


@functools.cache
def load_decoder(name: str) -> tuple[Any, Any]:
    model = hf.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    return hf.AutoTokenizer.from_pretrained(name), model


def edit(file: Path, changes: dict[str, Any]) -> None:
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def save_cased(folder: str, name: str) -> None:
    """Copies an encoder, with a tokenizer_config.json that disagrees with its tokenizer.json."""
    files = ["config.json", "model.safetensors", "tokenizer.json", "modules.json"]
    Path(folder, "1_Pooling").mkdir()
    for file in [*files, "tokenizer_config.json", "1_Pooling/config.json"]:
        shutil.copyfile(hf_hub_download(name, file), Path(folder, file))
    changes = {
        "do_lower_case": False,
        "tokenize_chinese_chars": False,
        "truncation_side": "left",
        "model_max_length": SENTENCE_TOKENS,
    }
    edit(Path(folder, "tokenizer_config.json"), changes)


def generate(name: str) -> None:
    """Continues each prompt greedily, and times that. An object may name another model, or a chat."""
    for line in sys.stdin:
        asked = json.loads(line)
        asked = asked if isinstance(asked, dict) else {"prompt": asked}
        tokenizer, model = load_decoder(asked.get("model", name))
        if asked.get("chat"):
            prompt = tokenizer.apply_chat_template(
                [{"role": "user", "content": asked["prompt"]}],
                add_generation_prompt=True,
                return_tensors="pt",
            )
        else:
            prompt = tokenizer(asked["prompt"], return_tensors="pt")
        start = time.perf_counter()
        output = model.generate(**prompt, max_new_tokens=NEW_TOKENS, do_sample=False)
        seconds = time.perf_counter() - start
        tokens = output[0, prompt["input_ids"].shape[1] :].tolist()
        text = tokenizer.decode(tokens, skip_special_tokens=True)
        answer = {"tokens": tokens, "text": text, "seconds": seconds}
        print(json.dumps(answer), flush=True)


def save(folder: str, tokenizer_name: str) -> None:
    """Writes each of TINY in shards of bf16."""
    tokenizer = hf.AutoTokenizer.from_pretrained(tokenizer_name)
    torch.manual_seed(0)
    for name, (family, settings) in TINY.items():
        config = hf.AutoConfig.for_model(
            family,
            vocab_size=len(tokenizer),
            hidden_size=32,
            intermediate_size=48,
            num_hidden_layers=2,
            num_attention_heads=4,
            num_key_value_heads=2,
            max_position_embeddings=512,
            **settings,
        )
        model = hf.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
        # Biases start at zero and norms at one, which would hide a mistake in either.
        for parameter in model.parameters():
            parameter.normal_(std=0.5)
        model.save_pretrained(Path(folder, name), max_shard_size="10KB")
        tokenizer.save_pretrained(Path(folder, name))
    for name, edits in EDITS.items():
        shutil.copytree(Path(folder, "llama3"), Path(folder, name))
        for file, changes in edits.items():
            edit(Path(folder, name, file), changes)


def save_resnets(folder: str) -> None:
    """Writes each of TINY_RESNETS."""
    torch.manual_seed(0)
    for name, settings in TINY_RESNETS.items():
        config = hf.ResNetConfig(
            embedding_size=8,
            hidden_sizes=[8, 16],
            depths=[2, 2],
            num_labels=7,
            **settings,
        )
        model = hf.ResNetForImageClassification(config)
        # Each norm starts as the identity, which would hide a mistake in it.
        for tensor in model.state_dict().values():
            if tensor.dim() == 1:
                tensor.uniform_(0.5, 1.5)
        model.save_pretrained(Path(folder, name))
        Path(folder, name, "preprocessor_config.json").write_text('{"size": 33}')


def main() -> None:
    """Runs the command that the arguments name."""
    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    with torch.inference_mode():
        match sys.argv[1:]:
            case ["classify", model]:
                classify(model)
            case ["save-resnets", folder]:
                save_resnets(folder)
            case ["save-cased", folder, model]:
                save_cased(folder, model)
            case ["embed", model]:
                embed(model)
            case ["generate", model]:
                generate(model)
            case ["save", folder, tokenizer]:
                save(folder, tokenizer)
            case _:
                sys.exit(__doc__)


if __name__ == "__main__":
    main()
