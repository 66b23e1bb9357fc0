"""Runs the peers for `cargo xtask bench`: one JSON call a line in, one JSON answer a line out."""

import importlib
import json
import os
import sys
import warnings

import numpy as np


def load_array(value):
    """A matrix arrives as the path of a file of float32, with its shape."""
    if "$array" in value:
        return np.fromfile(value["$array"], np.float32).reshape(value["shape"])
    return value


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    # Whatever a peer prints must stay out of the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        call = json.loads(line, object_hook=load_array)
        module, function = call["function"].split(".")
        result = getattr(importlib.import_module(module), function)(**call["arguments"])
        print(json.dumps(result, default=lambda value: value.tolist()), file=answers, flush=True)
