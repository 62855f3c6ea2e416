"""Runs every kernel on a real GPU, with PyTorch: python -m tests.triton.record > digests.json"""

import json

import numpy as np
import torch
import triton
from tests.triton.kernels import KERNELS, launch_of


def digest_on_gpu(name):
    launch, copies = launch_of(name), []

    def to_gpu(array):
        copy = torch.from_numpy(array.view(np.uint8)).cuda()
        copies.append((array, copy))
        return copy.view(getattr(torch, array.dtype.name))

    launch.run(to_gpu)
    for array, copy in copies:
        array.view(np.uint8)[...] = copy.cpu().numpy()
    return launch.digest()


triton.set_allocator(lambda size, *_: torch.zeros(size, dtype=torch.int8, device="cuda"))
print(json.dumps({name: digest_on_gpu(name) for name in KERNELS}, indent=2))
