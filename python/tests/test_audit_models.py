"""Audits of pretrained models, which come from the Hugging Face hub."""

import pytest
import timm
import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

import opinfo

pytestmark = pytest.mark.usefixtures("command")
TEXT = "Translate to German: The house is wonderful, and the garden behind it is even larger."


def load(kind, name, dtype):
    return kind.from_pretrained(name).to(dtype), AutoTokenizer.from_pretrained(name)(
        TEXT, return_tensors="pt"
    )


def test_flan_t5_overflows_in_f16_and_is_clean_once_the_advice_is_followed():
    model, inputs = load(AutoModelForSeq2SeqLM, "google/flan-t5-small", torch.float16)
    with opinfo.audit(raises=False) as audit:
        model.generate(**inputs, max_new_tokens=2)
    (finding,) = audit.report["findings"]
    first = finding["places"][0]["module"]
    assert first.startswith("encoder.block.") and first.endswith("DenseReluDense.wo")
    assert 65504 < finding["value"] < 200_000
    assert 1 <= len(finding["keep"]) <= 4

    for path in finding["keep"]:
        model.get_submodule(path).float()
    with opinfo.audit() as audit:
        model.generate(**inputs, max_new_tokens=2)
    assert audit.report["warnings"] == []


def test_distilgpt2_is_clean_in_bf16():
    model, inputs = load(AutoModelForCausalLM, "distilbert/distilgpt2", torch.bfloat16)
    with torch.no_grad():
        with opinfo.audit(all=True) as audit:
            logits = model(**inputs).logits
        assert torch.equal(logits, model(**inputs).logits)
    assert audit.report["warnings"] == []
    assert audit.report["judged"] > 0.8 * audit.report["distinct"]


def test_resnet18_is_clean_in_f16():
    model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True).eval().half()
    image = torch.randn(1, 3, 96, 96, generator=torch.Generator().manual_seed(0)).half()
    with torch.inference_mode(), opinfo.audit(all=True) as audit:
        model(image)
    assert audit.report["judged"] == audit.report["distinct"] > 20
