"""What a GPU's cooperative matrices compute, to the bit, on a CPU."""

from coopref import testing
from coopref._approximate import approximate
from coopref._core import Error, InvalidInput, UndefinedBehavior, Unsupported, __version__
from coopref._device import CaseResult, DeviceUnderTest
from coopref._gemm import GemmOptions, gemm
from coopref._shader import ShaderOptions, ShaderPipeline, ShaderResult, run_shader
from coopref._tensor import TensorLayout, TensorView, load_tensor, store_tensor

__all__ = [
    "CaseResult",
    "DeviceUnderTest",
    "Error",
    "GemmOptions",
    "InvalidInput",
    "ShaderOptions",
    "ShaderPipeline",
    "ShaderResult",
    "TensorLayout",
    "TensorView",
    "UndefinedBehavior",
    "Unsupported",
    "__version__",
    "approximate",
    "gemm",
    "load_tensor",
    "run_shader",
    "store_tensor",
    "testing",
]
