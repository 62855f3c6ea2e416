"""A Slang function, called on arrays through slangpy."""

import numpy as np
import slangpy

device = slangpy.create_device(slangpy.DeviceType.vulkan)
source = "float scaled_sum(float x, float y) { return 2 * x + y; }"
module = slangpy.Module.load_from_source(device, "job", source)
x = np.arange(1000, dtype=np.float32)
np.testing.assert_array_equal(module.scaled_sum(x, x, _result="numpy"), 3 * x)
