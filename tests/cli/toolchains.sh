# Cases that go through Slang and spirv-opt.
source "$(dirname "$0")/expect.sh"
known=$tests/known
fuzz=(fuzz --device spirv --profile sm90-vulkan --strict --jobs 1 --input-sets 1)

expect 0 " pass" "${fuzz[@]}" --language slang --count "$2" --known "$known" --out slang --coverage
grep -q unsupported out && fail "expected every case to be spelt"
grep -q "handle:byte-address" out || fail "expected Slang's features"
expect 0 "pass:" "${fuzz[@]}" --optimize --count "$2" --known "$known" --out passes --coverage
suite=(suite --device spirv --language slang --filter 'arithmetic.subgroup_32.f16_8x8_a*.add')
expect 0 "Pass: 2" "${suite[@]}"
expect 0 "CoopMat<half" show "$known/slang/nan-minus-itself.json" --language slang
sed 's/"op": "mul-add"/&, "sparsity": 5/; s/"format": 1/"format": 2/' "$tests/../examples/multiply_add.json" >sparse.json
expect 4 "Slang has no sparse" show sparse.json --language slang
expect 2 "is not glsl or slang" "${fuzz[@]}" --language hlsl
expect 2 "--optimize is for" fuzz --device ptx --optimize

# Faults that the compilers really have: an invalid module, a race, a crash and two wrong results.
run=(--device spirv --profile sm90-vulkan --strict)
expect 1 "Slang: invalid SPIR-V" run "$known/slang/capturing-lambda.json" "${run[@]}"
expect 1 "private-access" run "$known/slang/private-groupshared.json" "${run[@]}"
expect 1 "(nan), got" run "$known/slang/nan-minus-itself.json" "${run[@]}"
expect 1 "spirv-opt: " run "$known/spirv-opt/compact-ids-fission.json" "${run[@]}"
expect 1 "violation" run "$known/spirv-opt/fission.json" "${run[@]}"

# Slang's CUDA output. It leaves out the rounding mode of a product, which an H200 still kept apart
# from the sum.
run_ptx=(--device ptx --strict)
expect 0 "pass" run "$tests/recordings/slang-unfused.json" "${run_ptx[@]}"
expect 1 "violation" run "$known/slang-cuda/store-of-b.json" "${run_ptx[@]}"
sed 's/f16 16x16 A/u8 16x16 A/; s/"source": "m1"/"source": "m0"/' "$known/slang-cuda/conversion-of-bytes.json" >bytes.json
expect 4 "stores no matrix of 8-bit" run bytes.json "${run_ptx[@]}"

# A build of one's own gets the passes, and one that runs none has no such fault.
expect 1 "violation" run "$known/spirv-opt/fission.json" "${run[@]}" \
  --compiler 'spirv-opt -Oconfig={passes} {spirv} -o {out}'
expect 0 "pass" run "$known/spirv-opt/fission.json" "${run[@]}" \
  --compiler 'test -s {passes} && cp {spirv} {out}'

# A fault that is planted behind Slang is found.
expect 1 "Fail: 2" "${suite[@]}" \
  --compiler 'spirv-dis {spirv} | sed s/OpFAdd/OpFSub/ | spirv-as --target-env vulkan1.3 - -o {out}'

expect 0 "shader.slang" export "$known/slang/decoder-without-a-view.json" -o exported
grep -q "^slangc shader.slang" exported/report.md || fail "expected Slang's own command"
expect 0 "before.spv" export "$known/spirv-opt/fission.json" -o optimized
grep -q "^spirv-opt .* --loop-fission=4 before.spv" optimized/report.md || fail "expected the passes"

COOPREF_SLANGC=absent expect 5 "COOPREF_SLANGC" run "$known/slang/nan-minus-itself.json" "${run[@]}"
exit $failed
