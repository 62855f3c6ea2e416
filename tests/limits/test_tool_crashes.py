"""Files that crash glslang 16.6 or SPIRV-Tools 2026.4 end the command with a message.

When a later version survives one of them, put another crashing file in its place.
"""

import pytest
from capped import expect, shader, written

EXEC = ("exec", "--profile", "exact", "--bind", "0=zeros:u32:4")
MATRIX = "coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUse{}>(1.0)"
CONSTANTS = ", ".join(MATRIX.format(use) for use in ("A", "B", "Accumulator"))
# What it stores is no value, and so has no type.
STORE_OF_A_STRING = """
OpCapability Shader
OpCapability VulkanMemoryModel
OpCapability CooperativeMatrixKHR
OpExtension "SPV_KHR_cooperative_matrix"
OpMemoryModel Logical Vulkan
OpEntryPoint GLCompute %main "main" %memory
OpExecutionMode %main LocalSize 32 1 1
%string = OpString "text"
%void = OpTypeVoid
%function = OpTypeFunction %void
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%pointer = OpTypePointer Workgroup %uint
%memory = OpVariable %pointer Workgroup
%main = OpFunction %void None %function
%start = OpLabel
OpCooperativeMatrixStoreKHR %memory %string %zero %zero
OpReturn
OpFunctionEnd
"""


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(f"x[0] = {'+'.join(['x[1]'] * 100_000)};", id="a long sum"),
        pytest.param(f"\n#if {'(' * 200_000}1{')' * 200_000}\n#endif\n", id="a deep condition"),
        pytest.param(f"float y = coopMatMulAdd({CONSTANTS})[0];", id="a product of constants"),
    ],
)
def test_glslang(body: str) -> None:
    expect(2, "k.comp: glslang or the assembler crashed on it (Segm", *EXEC, shader(body))


def test_the_validator() -> None:
    module = written("k.spvasm", STORE_OF_A_STRING)
    expect(2, "k.spvasm: the validator of SPIRV-Tools crashed on it (Segm", *EXEC, module)
