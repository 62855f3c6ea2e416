"""A project's own test of a WebGPU kernel. It knows nothing of coopref, and runs as any GPU:

coopref emulate --profile rdna3 -- pytest
"""

import numpy as np
from wgpu.utils.compute import compute_with_buffers

SHADER = """
@group(0) @binding(0) var<storage, read> rows: array<i32>;
@group(0) @binding(1) var<storage, read_write> sums: array<i32>;
var<workgroup> partial: array<i32, 256>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) row: vec3u, @builtin(local_invocation_index) i: u32) {
    partial[i] = rows[256 * row.x + i];
    for (var half = 128u; half > 0; half /= 2) {
        workgroupBarrier();  // without it the sums race, whatever this test finds
        if (i < half) { partial[i] += partial[i + half]; }
    }
    if (i == 0) { sums[row.x] = partial[0]; }
}
"""


def test_row_sums() -> None:
    rows = np.random.default_rng(1).integers(-100, 100, (8, 256), dtype=np.int32)
    sums = compute_with_buffers({0: rows}, {1: (8, "i")}, SHADER, n=8)[1]
    assert list(sums) == list(rows.sum(axis=1))
