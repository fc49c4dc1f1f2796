import os

import torch

# Without a GPU, Triton runs its kernels in Python. It reads this when it is imported.
if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"
