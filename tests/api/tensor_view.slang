// slang_test.cpp has the same kernel in C++.
using namespace linalg;

[[vk::binding(0)]] ByteAddressBuffer input;
[[vk::binding(1)]] RWStructuredBuffer<float> output;

typealias A = CoopMat<half, MemoryScope.Subgroup, 16, 16, CoopMatMatrixUse.MatrixA>;
typealias B = CoopMat<half, MemoryScope.Subgroup, 16, 16, CoopMatMatrixUse.MatrixB>;
typealias C = CoopMat<float, MemoryScope.Subgroup, 16, 16, CoopMatMatrixUse.MatrixAccumulator>;

groupshared vector<uint, 4> staged[100];

[numthreads(32, 1, 1)]
void main()
{
    let a = A.Load<CoopMatMatrixLayout.ColumnMajor>(input, 264, 256);

    TensorLayout<2, CoopMatClampMode.RepeatMirrored> source;
    TensorView<2, false, 1, 0> transposed;
    let b = B.Load(input, 1024, source.Dimension(12, 20).Stride(256, 1).Slice(uint(-3), 16, 9, 16),
                   transposed);

    let d = coopMatMulAdd<float, false>(a, b, C(0.25));
    d.Store<CoopMatMatrixLayout.RowMajor>(output, 4, 20);

    d.Store<CoopMatMatrixLayout.RowMajor>(staged, 3, 5);
    GroupMemoryBarrierWithGroupSync();
    let flipped = C.Load<CoopMatMatrixLayout.ColumnMajor>(staged, 3, 5);

    TensorLayout<2, CoopMatClampMode.Constant> target;
    TensorView<3, true, 2, 0, 1> shuffled;
    flipped.Store(output, 400, target.Dimension(14, 24).Slice(1, 16, 2, 16),
                  shuffled.Dimension(4, 8, 8).Clip(1, 14, 0, 16));
}
