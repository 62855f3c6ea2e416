#!/usr/bin/env bash
# The command line of `coopref exec`, and of compiler testing.
set -u
coopref=$1
examples=$(cd "$(dirname "$0")/../../examples" && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder" || exit 1
export ASAN_OPTIONS=detect_leaks=0 # lavapipe leaks
failed=0

# expect CODE TEXT ARGUMENTS...
expect() {
  "$coopref" "${@:3}" >log 2>&1
  local code=$?
  [[ $code == "$1" ]] && { [[ -z $2 ]] || grep -qF -- "$2" log; } && return
  echo "coopref ${*:3}: expected $1 and '$2', got $code:" && cat log
  failed=1
}

racy=(exec "$examples/missing_barrier.comp" --profile sm90-vulkan)
printf '%0256d' 1 >in.bin
expect 3 "data-race: OpStore at $examples/missing_barrier.comp:12" "${racy[@]}" --bind 0=in.bin
expect 3 '"errors": [' "${racy[@]}" --bind 0=in.bin --json
expect 0 "" "${racy[@]}" -D MENDED --buffer A=in.bin --bind 0=@A --save A=out.npy
expect 0 "" "${racy[@]}" -D MENDED --bind 0=out.npy --save 0=out.bin --no-checks
[[ $(tail -c 256 out.npy | head -c 8) == 00010000 ]] && cmp in.bin out.bin || failed=1
expect 3 "uninitialized" "${racy[@]}" -D MENDED --bind 0=empty:u32:64
expect 2 "no data was given" "${racy[@]}"
expect 2 "given twice" "${racy[@]}" --bind 0=in.bin --bind 0.0=in.bin
expect 2 "is not one of" "${racy[@]}" --bind 0=zeros:f33:4
expect 2 "no buffer or binding" "${racy[@]}" --bind 0=in.bin --save 1=out.npy
expect 2 "--groups" "${racy[@]}" --groups 1,0
expect 2 "fixes its local size" "${racy[@]}" --local-size 32
cp in.bin broken.spv
expect 2 "invalid SPIR-V" exec broken.spv --profile exact

# Warnings and non-finite values fail only a strict run.
mended=("${racy[@]}" -D MENDED --bind 0=in.bin)
expect 0 "warning:" "${mended[@]}" --spec 77=1
expect 1 "warning:" "${mended[@]}" --spec 77=1 --strict
printf '#version 460\nlayout(binding = 0) buffer B { float x; };\nvoid main() { x *= 1e30; }\n' >grow.comp
grow=(exec grow.comp --profile exact --find-non-finite)
expect 0 "value: OpFMul" "${grow[@]}" --bind 0=values:x=1e30
expect 1 "value: OpFMul" "${grow[@]}" --bind 0=values:x=1e30 --strict
expect 0 "value: none" "${grow[@]}" --bind 0=values:x=1 --strict

# Assembly goes by its extension, or by a disassembler's first line. This lacks a capability.
cat >lax.spvasm <<'END'
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%half = OpTypeFloat 16
%void = OpTypeVoid
%signature = OpTypeFunction %void
%main = OpFunction %void None %signature
%entry = OpLabel
OpReturn
OpFunctionEnd
END
expect 2 "invalid SPIR-V" exec lax.spvasm --profile exact
spirv-as --target-env vulkan1.3 lax.spvasm -o - | spirv-dis - >lax.txt
expect 0 "" exec lax.txt --profile exact --allow invalid-module
grep -v LocalSize lax.spvasm >sizeless.spvasm
expect 2 "no local size" exec sizeless.spvasm --profile exact --allow invalid-module
sed -i s/OpReturn/OpLeave/ lax.spvasm
expect 2 "lax.spvasm:10: " exec lax.spvasm --profile exact --allow invalid-module

# Bytes of text make finite f16 numbers that do not sum exactly.
seq 9999 | tr '\n' ';' | head -c 8192 >text.bin
gemm=(exec "$examples/tiled_gemm.comp" --groups 2,2 --push N=64,K=64 --device vulkan --local-size 8
  --bind 0=text.bin --bind 1=@0 --bind 2=empty:f32:64x64)
VK_LOADER_DRIVERS_SELECT='lvp*' expect 0 "same bits" "${gemm[@]}"
VK_LOADER_DRIVERS_SELECT='lvp*' expect 1 "elements differ" "${gemm[@]}" --profile exact --subgroup-size 8

# A compiler that turns one operation into another is found out, and so is one that fails.
fuzz=(fuzz --device spirv --count 6 --jobs 1 --reduce-time 0 --compiler)
expect 1 "crash" "${fuzz[@]}" 'false {spirv} {out}'
expect 2 "{out}" "${fuzz[@]}" 'true'
expect 1 "" "${fuzz[@]}" 'spirv-dis {spirv} | sed s/OpIAdd/OpISub/ | spirv-as --target-env vulkan1.3 -o {out} -'
exit $failed
