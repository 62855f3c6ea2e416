#!/usr/bin/env bash
# Exit codes and output of fuzz, run, show, layout, devices and profiles.
set -u
coopref=$1
doubling=$(cd "$(dirname "$0")/../program" && pwd)/doubling.json
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder" || exit 1
export VK_LOADER_DRIVERS_SELECT='lvp*' ASAN_OPTIONS=detect_leaks=0 # lavapipe, which leaks
failed=0

fail() {
  echo "coopref $last: $1" && cat out err
  failed=1
}

# expect CODE TEXT ARGUMENTS...
expect() {
  last=${*:3}
  "$coopref" "${@:3}" >out 2>err
  local code=$?
  [[ $code == "$1" ]] && grep -qF -- "$2" out err || fail "expected $1 and '$2', got $code"
  [[ $1 != [23] || $(cat out err | wc -l) == 1 ]] || fail "expected one line"
}

# json VALUE PATH...: the last command printed one JSON object, which holds the value there.
json() {
  [[ $(head -c 1 out) == "{" && $(tail -c 2 out) == "}" ]] || fail "expected one object"
  echo "file(READ out text)
        string(JSON value GET \"\${text}\" ${*:2})
        message(\"\${value}\")" >get.cmake
  [[ $(cmake -P get.cmake 2>&1) == "$1" ]] || fail "expected $1 at ${*:2}"
}

expect 2 "name a command"
expect 2 "frobnicate" frobnicate

expect 0 "sm90-vulkan" profiles
expect 0 "measured" profiles sm90
expect 0 "forms" profiles lavapipe --json && json 8 profiles 0 subgroup_sizes 0
expect 2 "neither a file nor one of" profiles sm91

expect 0 "profile lavapipe" devices
expect 0 "devices" devices --json && json vulkan:0 devices 1 device
expect 0 "f16,f16,f32 8x8x8" devices vulkan
expect 2 "is not emulator" devices metal
expect 4 "no device vulkan:99" devices vulkan:99

cp "$doubling" good.json
sed 's/\["buffer", "shared"\]/["buffer"]/' good.json >racy.json
sed 's/"subgroup_size": 8/"subgroup_size": 16/' good.json >wide.json
sed 's/"op": "scale"/"op": "scales"/' good.json >bad.json
sed 's/{"op": "scale".*/{"op": "invocations", "body": [{"op": "set-component", "matrix": "m0", "index": 0, "value": ["constant", "u8", "0xff"]}]},/' \
  good.json >lanes.json

expect 0 "m0 = scale(m0, factor: u8 0x02 (2))" show good.json
expect 0 "coopMatLoad" show good.json --source glsl
expect 2 "is not glsl or cuda" show good.json --source metal
expect 2 "bad.json#/body/4" show bad.json
expect 2 "missing.json" show missing.json

expect 0 "good.json: pass (portable case)" run good.json
expect 0 '"a0": "00020406' run good.json --json && json pass cases 0 verdict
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

fuzz=(fuzz --count 8 --jobs 2 --out findings)
expect 0 "emulator as sm90" "${fuzz[@]}" --device emulator --profile sm90 --strict --json --record ran
json 8 verdicts pass
[[ $(ls ran | wc -l) == 8 && ! -e findings ]] || fail "expected 8 records and no finding"
expect 0 "pass" run ran --recorded --strict
expect 0 "8 portable and 0 profile cases" "${fuzz[@]}" --device emulator --profile none
broken=(--device spirv --compiler 'false {spirv} {out}')
once=(fuzz --count 1 --reduce-time 0 --out findings "${broken[@]}")
expect 1 "replay: coopref run findings/" "${once[@]}"
eval "replay=($(sed -n 's/^ *replay: coopref //p' out))"
expect 1 "crash" "${replay[@]}"
cp -r findings known
expect 0 "1 crash (1 known)" "${once[@]}" --known known
expect 2 "holds no finding" "${once[@]}" --known good.json
expect 2 "--device" fuzz
expect 2 "--count" fuzz --device emulator --count 0
expect 2 "--count" fuzz --device emulator --count -1
expect 2 "is not a time" fuzz --device emulator --time soon
expect 2 "is not a folder" fuzz --device emulator --out good.json/findings
expect 4 "no device cuda:99" "${fuzz[@]}" --device cuda:99
VK_LOADER_DRIVERS_SELECT=none expect 4 "no device vulkan:0" "${fuzz[@]}" --device vulkan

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
