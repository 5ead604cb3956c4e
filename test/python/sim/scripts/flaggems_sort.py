"""FlagGems as its users have it. Its radix sort waits on other workgroups' counts."""

import flag_gems
import torch

flag_gems.enable()
torch.manual_seed(0)
x = torch.randint(-128, 128, (3000,), dtype=torch.int8)
values, indices = torch.sort(x.cuda())
expected = torch.sort(x, stable=True)
print(torch.equal(values.cpu(), expected.values), torch.equal(indices.cpu(), expected.indices))
