"""Has Inductor write a kernel with a grid barrier."""

import torch

x = torch.ones(1 << 15, device="cuda")
print(torch.compile(torch.sum, options={"triton.cooperative_reductions": True})(x).item())
