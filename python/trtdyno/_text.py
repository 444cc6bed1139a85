"""Texts into tokens, with Hugging Face's `tokenizers`."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._errors import InputError

TEXTS_AT_ONCE = 4096
NO_LIMIT = 1_000_000
"""transformers writes a huge number for a tokenizer that has none."""


@dataclass
class Tokens:
    pad_id: int
    pads_left: bool
    ids: list[list[int]] = field(default_factory=list)
    types: list[list[int]] = field(default_factory=list)
    cut: int = 0


def _load(path: str) -> Any:
    try:
        from tokenizers import Tokenizer
    except ImportError:
        raise InputError(
            "text needs the package tokenizers; `pip install 'trtdyno[text]'`, or give tokenised"
            " arrays in a .npz file"
        ) from None
    try:
        return Tokenizer.from_str(Path(path).read_text(encoding="utf-8-sig"))
    except Exception as error:
        raise InputError(f'"{path}" is no tokenizer.json that can be read: {error}') from None


def _settings(configs: list[bytes]) -> dict[str, Any]:
    """An earlier file wins."""
    settings: dict[str, Any] = {}
    for path in map(os.fsdecode, reversed(configs)):
        try:
            settings |= json.loads(Path(path).read_bytes())
        except (ValueError, TypeError) as error:
            raise InputError(f'cannot read "{path}": {error}') from None
    return settings


def _longest(tokenizer: Any, settings: dict[str, Any]) -> int | None:
    stated = [
        (tokenizer.truncation or {}).get("max_length"),
        *map(settings.get, ("model_max_length", "max_position_embeddings", "n_positions")),
    ]
    return min((n for n in stated if isinstance(n, int) and 0 < n < NO_LIMIT), default=None)


def _pad_id(tokenizer: Any, settings: dict[str, Any]) -> int:
    named = [settings.get("pad_token"), "[PAD]", "<pad>"]
    ids = [
        (tokenizer.padding or {}).get("pad_id"),
        settings.get("pad_token_id"),
        *(tokenizer.token_to_id(token) for token in named if isinstance(token, str)),
    ]
    return next((one for one in ids if isinstance(one, int) and one >= 0), 0)


def tokenise(
    path: bytes, configs: list[bytes], texts: list[str], seconds: list[str], longest: int | None
) -> Tokens:
    """Pairs, if there are `seconds`. Whatever padding the tokenizer has is left to the caller."""
    tokenizer, settings = _load(os.fsdecode(path)), _settings(configs)
    side = (tokenizer.padding or {}).get("direction", settings.get("padding_side"))
    tokens = Tokens(_pad_id(tokenizer, settings), side == "left")
    tokenizer.no_padding()
    if longest := longest or _longest(tokenizer, settings):
        if longest <= tokenizer.num_special_tokens_to_add(bool(seconds)):
            raise InputError(f"{longest} tokens leave no room for a text; allow more")
        tokenizer.enable_truncation(longest, direction=settings.get("truncation_side", "right"))
    rows = list(zip(texts, seconds, strict=True)) if seconds else texts
    for start in range(0, len(rows), TEXTS_AT_ONCE):
        for encoding in tokenizer.encode_batch(rows[start : start + TEXTS_AT_ONCE]):
            tokens.ids.append(encoding.ids)
            tokens.types.append(encoding.type_ids)
            tokens.cut += bool(encoding.overflowing)
    return tokens
