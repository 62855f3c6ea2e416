"""Two products, compiled and run by IREE."""

import numpy as np
from iree import compiler, runtime

SOURCE = """
!matrix = tensor<64x64xf32>
func.func @two_products(%a: !matrix, %c: !matrix) -> !matrix {
  %d = linalg.matmul ins(%a, %a : !matrix, !matrix) outs(%c : !matrix) -> !matrix
  %e = linalg.matmul ins(%d, %a : !matrix, !matrix) outs(%c : !matrix) -> !matrix
  return %e : !matrix
}
"""

binary = compiler.compile_str(SOURCE, extra_args=["--iree-hal-target-device=vulkan"])
module = runtime.load_vm_flatbuffer(binary, driver="vulkan")
a, c = np.random.default_rng(1).integers(-3, 4, (2, 64, 64)).astype(np.float32)
np.testing.assert_array_equal(module.two_products(a, c).to_host(), (a @ a + c) @ a + c)
