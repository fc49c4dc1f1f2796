"""Audits the samples that PyTorch has for its own ops. Results must be those of a plain run, and
only what PyTorch really gets wrong may be reported.

The test takes one sample of some ops. As a script, this takes several of all, forward and backward,
and prints each finding.
"""

import sys
import warnings
from collections import Counter

import pytest
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves

import opinfo


def results_of(info, sample):
    torch.manual_seed(0)
    results = [
        item
        for item in tree_leaves(info(sample.input, *sample.args, **sample.kwargs))
        if torch.is_tensor(item)
    ]
    given = tree_leaves([sample.input, sample.args, sample.kwargs])
    leaves = [item for item in given if torch.is_tensor(item) and item.requires_grad]
    if roots := [result for result in results if result.requires_grad]:
        upstream = [torch.ones_like(root) for root in roots]
        results += torch.autograd.grad(roots, leaves, upstream, allow_unused=True)
    return [result.detach().to_dense() for result in results if result is not None]


def calls_of(infos, dtype, count):
    """Each sample that runs and always gives the same results, with those."""
    for info in infos:
        if (
            dtype in info.supported_dtypes("cpu")
            and "empty" not in info.name
            and "resize" not in info.name
        ):
            has_gradients = dtype in info.supported_backward_dtypes("cpu")
            samples = list(info.sample_inputs("cpu", dtype, requires_grad=has_gradients))
            for sample in samples[:: -max(len(samples) // count, 1)][:count]:
                try:
                    first, second = results_of(info, sample), results_of(info, sample)
                except Exception:
                    continue
                if are_same(first, second):
                    yield info, sample, first


def are_same(first, second):
    return all(((a == b) | ((a != a) & (b != b))).all() for a, b in zip(first, second, strict=True))


def audit_of(calls):
    """The report, and the ops whose results differ from those of a plain run."""
    with opinfo.audit(raises=False, all=True) as audit:
        audited = [results_of(info, sample) for info, sample, _ in calls]
    changed = {
        call[0].name
        for call, results in zip(calls, audited, strict=True)
        if not are_same(call[2], results)
    }
    return audit.report, changed


@pytest.mark.usefixtures("command")
@pytest.mark.filterwarnings("ignore")
def test_a_sample_of_many_ops_is_clean_and_unchanged():
    calls = list(calls_of(op_db[::3], torch.bfloat16, 1))
    report, changed = audit_of(calls)
    assert len(calls) > 120 and report["judged"] > 0.8 * report["distinct"]
    # The sample of `cov` has f32 weights, which promote all of it.
    assert [(item["cause"], item["message"]) for item in report["findings"]] == [("stray", None)]
    assert changed == set()
    assert not [item for item in report["unjudged"] if "opinfo failed" in item["reason"]]


def main():
    warnings.simplefilter("ignore")
    counts = Counter()
    for name in sys.argv[1:] or ("bfloat16", "float16", "float32"):
        calls = list(calls_of(op_db, getattr(torch, name), 4))
        report, changed = audit_of(calls)
        counts.update(samples=len(calls), distinct=report["distinct"], judged=report["judged"])
        counts.update(finding["cause"] for finding in report["findings"])
        print(f"{name}: other results than in a plain run: {sorted(changed)}")
    print(dict(counts))


if __name__ == "__main__":
    main()
