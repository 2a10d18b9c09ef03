#!/usr/bin/env python3
"""Embeds the first passages of the text corpus with all-MiniLM-L6-v2, and saves them as a numpy file."""

import argparse
import itertools
import json
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
MAX_TOKENS = 128
BATCH = 32


def embed(texts: list[str], threads: int) -> NDArray[np.float32]:
    """The mean of each text's token vectors, scaled to length 1."""
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.enable_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)
    vectors = np.empty((len(texts), DIMENSIONS), np.float32)
    # Texts of one length need the least padding.
    order = sorted(range(len(texts)), key=lambda place: len(texts[place]))
    for start in range(0, len(order), BATCH):
        places = order[start : start + BATCH]
        encoded = tokenizer.encode_batch([texts[place] for place in places])
        ids = np.array([each.ids for each in encoded], np.int64)
        mask = np.array([each.attention_mask for each in encoded], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        sums = (model.run(None, inputs)[0] * mask[:, :, None]).sum(axis=1)
        vectors[places] = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    return vectors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the corpus.ndjson of make_corpus.py")
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=100_200)
    parser.add_argument("--threads", type=int, default=0, help="0 for every core")
    options = parser.parse_args()
    with options.corpus.open() as lines:
        texts = [json.loads(line)["body"] for line in itertools.islice(lines, options.count)]
    np.save(options.out, embed(texts, options.threads))


if __name__ == "__main__":
    main()
