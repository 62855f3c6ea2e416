#!/usr/bin/env bash
# What `export` writes builds without coopref, and tells a fault of lavapipe from a sound case.
source "$(dirname "$0")/../cli/expect.sh"
cuda_headers=$2 vulkan_headers=$3 cxx=$4
libraries=$vulkan_headers/../lib

# reproduce CASE STATUS
reproduce() {
  expect 0 "host.cpp" export "$1" -o exported
  "$cxx" -std=c++17 -Wall -Werror -I"$vulkan_headers" exported/host.cpp \
    -L"$libraries" -Wl,-rpath,"$libraries" -lvulkan -o host || fail "expected it to build"
  VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_LAYER_VALIDATE_SYNC=1 ./host exported/shader.spv >out 2>err
  [[ $? == "$2" ]] && ! grep -q 'VUID\|SYNC-' out err || fail "expected its host to exit with $2"
}

reproduce "$tests/known/lavapipe/times-zero.json" 1 # only the signs of zeros are wrong
# Text that would end or extend a comment, in a case whose NaNs may have any bits.
sed 's|"note": ".*"|"note": "\\n#error\\r#error\\\\\\n*/ ??/"|; s|"operation": "subtract"|"operation": "add"|' \
  "$tests/known/lavapipe/nan-minus-itself.json" >sound.json
reproduce sound.json 0
reproduce "$tests/known/hopper-vulkan/partial-block.json" 2
grep -q "needs another subgroup size" out || fail "expected it to name what lavapipe lacks"

expect 0 "reproducer.cu" export "$tests/known/hopper-cuda/constant-b.json" -o exported
"$cxx" -std=c++17 -fsyntax-only -I"$cuda_headers" -x c++ exported/reproducer.cu || fail "expected it to compile"
exit $failed
