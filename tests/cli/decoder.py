"""A small decoder with caches, and its greedy tokens by NumPy."""

import re

import numpy as np
from converted import normal
from support import save_model

WORDS, WIDTH, LAYERS = 50, 16, 4
PAST = "float[batch_size,1,past_sequence_length,16] past_key_values.{}.key"
PRESENT = "float[batch_size,1,total,16] present.{}.key"
LAYER = """
    k{0} = MatMul(h{0}, w{0})  "present.{0}.key" = Concat<axis=2>("past_key_values.{0}.key", k{0})
    m{0} = ReduceMean<axes=[2]>("present.{0}.key")  s{0} = Add(h{0}, m{0})  h{1} = Sin(s{0})
"""


def ports(pattern):
    return ", ".join(re.sub(r"(\S+)$", r'"\1"', pattern.format(at)) for at in range(LAYERS))


def save_decoder():
    """Returns the weights. A token depends on its position, the mask's length and every cache."""
    sizes = {"words": (WORDS, WIDTH), "places": (300, WIDTH), "head": (WIDTH, WORDS)}
    sizes |= {f"w{at}": (WIDTH, WIDTH) for at in range(LAYERS)}
    made = {name: normal(*size) for name, size in sizes.items()}
    ids = "int64[batch_size,sequence_length]"
    graph = f"""({ids} input_ids, {ids} position_ids, {ports(PAST)},
        int64[batch_size,"past_sequence_length + sequence_length"] attention_mask)
        => (float[batch_size,sequence_length,{WORDS}] logits, {ports(PRESENT)}) {{
        e = Gather(words, input_ids)  p = Gather(places, position_ids)  ep = Add(e, p)
        seen = Cast<to=1>(attention_mask)  sum = ReduceSum(seen, one)  wide = Unsqueeze(sum, one)
        all = Add(ep, wide)  h0 = Unsqueeze(all, one)
        {"".join(LAYER.format(at, at + 1) for at in range(LAYERS))}
        last = Squeeze(h{LAYERS}, one)  logits = MatMul(last, head)
    }}"""
    save_model("decoder.onnx", graph, made | {"one": np.int64([1])})
    return made


def greedy(weights, prompt, count):
    tokens, caches, seen = list(prompt), [np.zeros((0, WIDTH))] * LAYERS, 0
    for _ in range(count):
        hidden = weights["words"][tokens[seen:]] + weights["places"][seen : len(tokens)]
        hidden, seen = hidden + len(tokens), len(tokens)
        for at in range(LAYERS):
            caches[at] = np.concatenate([caches[at], hidden @ weights[f"w{at}"]])
            hidden = np.sin(hidden + caches[at].mean(0))
        tokens.append(int((hidden[-1] @ weights["head"]).argmax()))
    return tokens[len(prompt) :]
