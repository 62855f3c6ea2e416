#!/usr/bin/env bash
# Exit codes and output of run, show, layout, devices and profiles.
source "$(dirname "$0")/expect.sh"

expect 2 "name a command"
expect 2 "frobnicate" frobnicate

expect 0 "sm90-vulkan" profiles
expect 0 "measured" profiles sm90
expect 0 "forms" profiles lavapipe --json && json 8 profiles 0 subgroup_sizes 0
expect 2 "neither a file nor one of" profiles sm91

echo "no library" >libvulkan.so.1 # the current folder is not searched
expect 0 "profile lavapipe" devices
expect 0 "devices" devices --json && json vulkan:0 devices 1 device
expect 0 "f16,f16,f32 8x8x8" devices vulkan
expect 2 "is not emulator" devices metal
expect 4 "no device vulkan:99" devices vulkan:99
expect 0 "vulkan:0: llvmpipe" devices Vulkan:0
expect 4 "no device cuda:99" devices CUDA:99

cp "$tests/program/doubling.json" good.json
sed 's/\["buffer", "shared"\]/["buffer"]/' good.json >racy.json
sed 's/"subgroup_size": 8/"subgroup_size": 16/' good.json >wide.json
sed 's/"op": "scale"/"op": "scales"/' good.json >bad.json
sed 's/{"op": "scale".*/{"op": "invocations", "body": [{"op": "set-component", "matrix": "m0", "index": 0, "value": ["constant", "u8", "0xff"]}]},/' \
  good.json >lanes.json

expect 0 "m0 = scale(m0, factor: u8 0x02 (2))" show good.json
expect 0 "coopMatLoad" show good.json --source glsl
expect 2 "is not glsl, slang or cuda" show good.json --source metal
expect 2 "bad.json#/body/4" show bad.json
expect 2 "missing.json" show missing.json

expect 0 "good.json: pass (portable case)" run good.json
expect 0 '"a0": "00020406' run good.json --json && json pass results 0 verdict
expect 0 "llvmpipe" run good.json --device vulkan --strict
expect 0 "only assumes the lane layout" run lanes.json
expect 0 "pass" run good.json --shuffle-lanes 1
expect 1 "elements differ" run lanes.json --shuffle-lanes 1
expect 2 "bad.json#/body/4" run bad.json
expect 2 "holds no device's outputs" run good.json --recorded
expect 2 "has no meaning" run racy.json --allow divergent
expect 2 "is not one of" run racy.json --allow races
expect 3 "store at statement 2" run racy.json
[[ $(<err) == data-race-in-subgroup:* ]] || fail "expected the rule's name first"
expect 0 "pass" run racy.json --allow data-race-in-subgroup
expect 4 "subgroups of 16" run wide.json --profile lavapipe
expect 4 "unsupported" run wide.json --device vulkan
expect 4 "no device" run good.json --device cuda:99

# In mma.sync's accumulator, component 3 of lane 5 is element (9, 3).
layout=(layout f32 16x8 accumulator --profile sm90)
expect 0 "32 invocations of 4 components, measured" "${layout[@]}"
expect 0 "elements" "${layout[@]}" --json && json 75 elements 5 3
mv out stated
expect 0 "emulator as sm90" "${layout[@]}" --json --device emulator
cmp stated out || fail "expected the profile's layout"
expect 0 "assumed" "${layout[@]}" --shuffle-lanes 1 --svg picture.svg --json
grep -q "</svg>" picture.svg || fail "expected a picture"
expect 0 "llvmpipe" layout f16 8x8 A --device vulkan --json && json 8 length
[[ $(sed -n '/"elements"/,$p' out | grep -oE '[0-9]+' | sort -n) == $(seq 0 63) ]] ||
  fail "expected each element once"
expect 2 "give --profile or --device" layout f32 16x8 accumulator
expect 2 "is not one of" layout f32 16x8 C --profile sm90
expect 4 "is not listed" layout f32 16x7 accumulator --profile sm90
expect 4 "no device" layout f32 16x8 accumulator --device cuda:99

# No GLSL reaches OpUnreachable.
spirv-as --target-env vulkan1.1 -o unreachable.spv - <<'END'
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 32 1 1
%void = OpTypeVoid
%type = OpTypeFunction %void
%main = OpFunction %void None %type
%only = OpLabel
        OpUnreachable
        OpFunctionEnd
END
expect 3 "unreachable: " exec unreachable.spv --profile sm90-vulkan
spirv-dis unreachable.spv | sed s/OpUnreachable/OpReturn/ | spirv-as --target-env vulkan1.1 -o mended.spv -
"$coopref" exec mended.spv --profile sm90-vulkan >out 2>err || fail "expected its mended twin to run"
exit $failed
