#!/usr/bin/env bash
# Drivers that lack features, have low limits or fail: each gets the right exit code and message.
source "$(dirname "$0")/../cli/expect.sh"
tampered_loader=$2 fake_cuda=$3

# shader DECLARATIONS STATEMENTS
shader() {
  {
    echo '#version 460'
    echo '#pragma use_vulkan_memory_model'
    printf '#extension GL_%s : require\n' KHR_{cooperative_matrix,memory_scope_semantics} \
      KHR_shader_subgroup_{arithmetic,rotate} EXT_{scalar_block_layout,spirv_intrinsics} \
      EXT_shader_{explicit_arithmetic_types,atomic_float,atomic_int64} \
      EXT_{maximal_reconvergence,shared_memory_block,expect_assume}
    echo 'layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;'
    echo "layout(binding = 0) buffer Out { float x[]; }; $1"
    echo "void main() ${attribute:-} { $2 }"
  } >shader.comp
}
exec=(exec shader.comp --device vulkan --bind 0=zeros:f32:256)
# vulkan FAULT CODE TEXT FLAGS...
vulkan() { LD_PRELOAD=$tampered_loader TAMPER=$1 expect "$2" "$3" "${exec[@]}" "${@:4}"; }
# Lavapipe runs the shader with no complaint from the layer, and a poorer device is never sent it.
# needs TEXT FLAGS...
needs() {
  expect 0 "same bits" "${exec[@]}" --validate "${@:2}"
  vulkan poor 4 "$@"
}

shader '' 'x[0] = subgroupAdd(1.0);'
needs "the capability GroupNonUniformArithmetic"
shader 'layout(push_constant) uniform Push { uint8_t n; };' 'x[0] = n;'
needs "the capability StoragePushConstant8" --push n=3
shader 'layout(binding = 1, scalar) buffer In { vec3 v[]; };' 'x[0] = v[1].x;'
needs "scalar block layout" --bind 1=zeros:f32:6
shader 'shared float sum;' 'sum = 1; atomicAdd(sum, 2.0); x[0] = sum;'
needs "OpAtomicFAddEXT on 32-bit floats in shared memory"
shader 'shared uint64_t sum;' 'sum = 1; atomicAdd(sum, 2ul); x[0] = float(sum);'
needs "OpAtomicIAdd on 64-bit integers in shared memory"
shader 'spirv_execution_mode(capabilities = [4467], 4462, 32);' 'x[0] = 1;'
needs "RoundingModeRTE for 32 bits"
shader 'spirv_execution_mode(capabilities = [4467], 4462, 16);
        spirv_execution_mode(capabilities = [4468], 4463, 32);' 'x[0] = 1;'
vulkan poor 4 "RoundingModeRTE and RoundingModeRTZ at once"
shader 'spirv_execution_mode(extensions = ["SPV_KHR_shader_clock"], capabilities = [4467], 4462, 32);' 'x[0] = 1;'
expect 4 "SPV_KHR_shader_clock, which the runner does not enable" "${exec[@]}"
attribute='[[maximally_reconverges]]' shader 'shared Block { float s[8]; };' \
  'uint i = expectEXT(gl_LocalInvocationIndex, 0u); s[i] = i; x[i] = subgroupRotate(s[i], 1u);'
expect 0 "same bits" "${exec[@]}" --validate --local-size 8

shader '' 'if (gl_GlobalInvocationID == uvec3(0)) x[0] = gl_SubgroupSize;'
needs "3 invocations along Z exceed the device's limit of 2" --local-size 1,1,3
needs "3 workgroups along Y" --groups 1,3
needs "64 invocations exceed the device's limit of 32" --local-size 64
vulkan any-subgroup-size 4 "none can be required"
shader 'shared float s[300];' 's[0] = 1; x[0] = s[0];'
needs "1200 bytes of shared memory"
shader 'layout(binding = 1) uniform A { float a; }; layout(binding = 2) uniform B { float b; };' 'x[0] = a + b;'
needs "2 uniform buffers" --bind 1=zeros:f32:4 --bind 2=@1
shader 'layout(binding = 1) uniform A { float a; };' 'x[0] = a;'
needs "2048 bytes in a uniform buffer" --bind 1=zeros:f32:512
needs "bytes of buffers" --bind 1=zeros:f32:4 --buffer A=zeros:f32:600000
shader 'layout(binding = 1) buffer A { float a; };' 'x[0] = a;'
needs "8192 bytes in a storage buffer" --bind 1=zeros:f32:2048
shader 'layout(binding = 0) uniform A { float a; };' 'x[1] = a;'
expect 4 "both a uniform and a storage buffer" "${exec[@]}"

# The device's own list counts, whatever the profile says and wherever the instruction stands.
matrix() { echo "coopmat<$1, gl_ScopeSubgroup, $2, $2, gl_MatrixUse$3>"; }
any=(--profile exact --subgroup-size 8 --local-size 8)
shader '' "coopMatStore($(matrix float 5 Accumulator)(1), x, 0, 8, 0);"
expect 4 "on the device, the matrix type" "${exec[@]}" "${any[@]}"
shader "$(matrix uint8_t 8 A) a; $(matrix uint8_t 8 B) b; $(matrix uint 8 Accumulator) c;" \
  'if (x[0] > 0) c = coopMatMulAdd(a, b, c, gl_MatrixOperandsSaturatingAccumulation);'
expect 4 "on the device, the multiply-add" "${exec[@]}" "${any[@]}"

shader '' 'x[0] = 1;'
vulkan poor 0 "same bits"
vulkan growing 0 "same bits"
vulkan no-robust-update 0 "same bits" --robust --validate
vulkan no-memory 5 "vulkan:0: vkAllocateMemory failed with VK_ERROR_OUT_OF_DEVICE_MEMORY"
vulkan no-memory-to-submit 5 "vkQueueSubmit failed with VK_ERROR_OUT_OF_HOST_MEMORY"
vulkan greedy-compiler 1 "crash in the compile phase: vkCreateComputePipelines failed"
vulkan crashing-compiler 1 "  at libvulkan.so.1+0x"
vulkan dead 5 "vulkan:0 does not work"
vulkan lost 1 "crash in the run phase: vkQueueWaitIdle: the device was lost"
vulkan silently-lost 1 "crash in the run phase: the device was lost"
# So the tests that run with --validate would fail on a message.
shader 'layout(binding = 1) readonly buffer In { float y[]; };' 'x[0] = y[1];'
exec+=(--bind 1=@0)
vulkan hazard 1 "validation layer: SYNC-HAZARD" --validate
vulkan wrong-usage 1 "validation layer: VUID-VkWriteDescriptorSet" --validate
# A campaign stops, and files nothing against the driver.
LD_PRELOAD=$tampered_loader TAMPER=no-memory expect 5 "vkAllocateMemory" fuzz --device vulkan --count 1 --out full
LD_PRELOAD=$tampered_loader TAMPER=dead expect 5 "does not work" fuzz --device vulkan --count 1 --out full
[[ -z $(find full -name '*.json') ]] || fail "expected no finding"

# Two builds of a driver that give the same version have a campaign each.
cp "$4" driver.so
echo '{"file_format_version": "1.0.0", "ICD": {"library_path": "./driver.so", "api_version": "1.4.0"}}' >lvp.json
own_driver() { VK_DRIVER_FILES=$PWD/lvp.json expect 0 "$1" fuzz --device vulkan --count 1 --out builds; }
own_driver "1 pass"
own_driver "Resuming"
echo >>driver.so
own_driver "1 pass"
! grep -q Resuming err || fail "expected a new campaign"

# cuda SETTING CODE TEXT
cuda() {
  LD_PRELOAD=$fake_cuda TAMPER=$1 expect "$2" "$3" \
    run "$tests/known/hopper-cuda/constant-b.json" --device cuda --profile sm90
}
cuda cuInit=34 4 "the toolkit's stub"
cuda cuInit=100 4 "the number of CUDA devices is 0"
cuda cuInit=999 5 "cuInit failed with CUresult 999"
cuda version=12080 4 "the driver is for CUDA 12.8"
cuda major=99 4 "does not know sm_990"
cuda limit=16 4 "threads in a block exceed the device's limit of 16"
cuda memory=64 4 "bytes of buffers"
cuda cuLaunchKernel=2 4 "too little free memory"
cuda cuMemAlloc=2 5 "cuda:0: cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY"
cuda cuMemcpyDtoH=700 5 "cuda:0 does not work"
exit $failed
