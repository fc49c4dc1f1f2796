"""`opinfo.check` on the samples that PyTorch has for its own layers, each layer as its own kernel.

The test takes one sample of each layer. As a script, this takes all, and prints each failure.
"""

import copy
import warnings
from collections import Counter

import pytest
import torch
from torch.testing._internal.common_modules import module_db

import opinfo


def calls_of(info, dtype, chosen=slice(None)):
    """Each layer with its arguments, but for those that PyTorch refuses."""
    for training in (False, True) if info.train_and_eval_differ else (False,):
        torch.manual_seed(1)
        samples = info.module_inputs_func(
            info, device="cpu", dtype=dtype, requires_grad=False, training=training
        )
        for sample in [sample for sample in samples if sample.forward_input][chosen]:
            made, given = sample.constructor_input, sample.forward_input
            try:
                layer = info.module_cls(*made.args, **made.kwargs).to(dtype).train(training)
                trial, args, kwargs = copy.deepcopy((layer, given.args, given.kwargs))
                trial(*args, **kwargs)
            except Exception:
                continue
            yield layer, given.args, given.kwargs


@pytest.mark.usefixtures("command")
@pytest.mark.filterwarnings("ignore")
def test_a_sample_of_each_layer_passes():
    calls = [call for info in module_db for call in calls_of(info, torch.bfloat16, slice(1))]
    assert len(calls) > 100
    for layer, args, kwargs in calls:
        opinfo.check(layer, layer, *args, gradients=True, **kwargs)


def main():
    warnings.simplefilter("ignore")
    counts = Counter()
    for info in module_db:
        for dtype in (torch.bfloat16, torch.float16, torch.float32):
            for layer, args, kwargs in calls_of(info, dtype):
                try:
                    opinfo.check(layer, layer, *args, gradients=True, **kwargs)
                except AssertionError as error:
                    counts["failed"] += 1
                    print(f"{info.name} in {dtype}: {error}")
                else:
                    counts["passed"] += 1
    print(f"{len(module_db)} layers: {counts['passed']} calls passed, {counts['failed']} failed")


if __name__ == "__main__":
    main()
