"""Moving test data to the NPU."""

from typing import Any

import torch
from torch import Tensor


def on_npu(value: Any) -> Any:
    """Copies a tensor with its whole storage, since `.to` would not keep every layout."""
    if not isinstance(value, Tensor):
        return value
    storage = torch.empty(0, dtype=value.dtype).set_(value.untyped_storage())
    view = storage.to("npu").as_strided(
        value.shape, value.stride(), value.storage_offset()
    )
    return view.detach().requires_grad_(value.requires_grad)
