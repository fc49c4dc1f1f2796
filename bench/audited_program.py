"""The programs that the benchmark audits: `audited_program.py NAME [STEPS]`.

Each prints, as JSON, the peak memory of its process and of the processes that it has started.
"""

import json
import re
import sys
from pathlib import Path

import torch


def translate(steps: int) -> None:
    """flan-t5-small in bf16. Each token has new shapes."""
    from transformers import AutoModelForSeq2SeqLM

    model = AutoModelForSeq2SeqLM.from_pretrained("google/flan-t5-small").bfloat16()
    model.generate(torch.randint(3, 32000, [4, 48]), min_new_tokens=steps, max_new_tokens=steps)


def train(steps: int) -> None:
    """distilgpt2 under autocast."""
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").train()
    optimizer = torch.optim.AdamW(model.parameters(), 1e-5)
    for tokens in torch.randint(50000, [steps, 2, 32]):
        with torch.autocast("cpu"):
            loss = model(tokens, labels=tokens).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()


def classify(steps: int) -> None:
    """resnet18 in f16."""
    import timm

    model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True).eval().half()
    with torch.inference_mode():
        for _ in range(steps):
            model(torch.randn(2, 3, 224, 224).half())


def loop(steps: int) -> None:
    """A small network in f16, whose ops take microseconds."""
    layers = [torch.nn.Linear(64, 128), torch.nn.GELU(), torch.nn.Linear(128, 10)]
    model = torch.nn.Sequential(*layers).half()
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for _ in range(steps):
        logits = model(torch.randn(32, 64).half())
        torch.autograd.backward(torch.nn.functional.cross_entropy(logits, torch.randint(10, [32])))
        optimizer.step()
        optimizer.zero_grad()


def peak_bytes(process: Path) -> int:
    own = re.findall(r"VmHWM:\s*(\d+) kB", (process / "status").read_text())
    children = " ".join(path.read_text() for path in process.glob("task/*/children")).split()
    return 1024 * sum(map(int, own)) + sum(peak_bytes(Path("/proc", child)) for child in children)


PROGRAMS = {
    "translate": (translate, 64),
    "train": (train, 3),
    "classify": (classify, 4),
    "loop": (loop, 2000),
}
function, usual_steps = PROGRAMS[sys.argv[1]]
torch.manual_seed(0)
function(int(sys.argv[2]) if sys.argv[2:] else usual_steps)
print(json.dumps({"peak": peak_bytes(Path("/proc/self"))}))
