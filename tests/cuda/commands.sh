#!/usr/bin/env bash
# `exec` of PTX, and the device `ptx`.
# usage: commands.sh COOPREF IMAGES
source "$(dirname "$0")/../cli/expect.sh"
cp "$2/kernels.ptx" .

printf '\1\0\0\0\2\0\0\0' >x.bin
scale=(exec kernels.ptx --entry-point scale --local-size 2 --buffer D=empty:s32:2 --buffer X=x.bin)
expect 0 '"errors": []' "${scale[@]}" --profile sm90 --arg @D --arg @X --arg -3 --save D=d.bin --json
[[ $(od -An -td4 d.bin | xargs) == "97 94" ]] || fail "expected 97 and 94"
expect 0 '"errors": []' "${scale[@]}" --profile sm90 --arg @D --arg @X --arg 1 --save D=d.bin --json \
  --buffer offset=zeros:s32:1
cmp -s d.bin x.bin || fail "expected the buffer in place of the variable"

expect 3 "out-of-bounds" "${scale[@]}" --profile sm90 --arg @D --arg @X+4 --arg 3
expect 0 '"errors": []' "${scale[@]}" --profile sm90 --arg @D+4 --arg @X --arg 3 --json \
  --allow out-of-bounds@kernels.cu:11
expect 2 "takes 3 arguments" "${scale[@]}" --profile sm90 --arg @D
expect 2 'no buffer "Y"' "${scale[@]}" --profile sm90 --arg @D --arg @Y --arg 3
expect 2 "no number of 4 bytes" "${scale[@]}" --profile sm90 --arg @D --arg @X --arg 4294967296
expect 2 "it has 8 bytes" "${scale[@]}" --profile sm90 --arg @D --arg @X --arg x.bin
expect 2 "overlaps" "${scale[@]}" --profile sm90 --address D=0x1000 --address X=0x1004
expect 2 "is for shaders" "${scale[@]}" --profile sm90 --robust
expect 2 "scale" exec kernels.ptx --profile sm90
expect 2 "are for a .ptx file" exec "$tests/../examples/softmax.comp" --profile exact --arg 1
for file in kernels.cu kernels.cubin kernels.fatbin; do
  expect 2 "nvcc -ptx" exec $file --profile sm90
done
cp "$2/lineinfo.cubin" program
expect 2 "it is machine code" exec program --profile sm90

# An inlined instruction has its caller's line and its own.
count=(exec "$tests/cuda/inlined.ptx" --profile sm90 --local-size 1 --buffer D=empty:u32:2 --arg @D)
expect 3 "reads it from memory or a register that nothing has written" "${count[@]}"
expect 3 "inlined at count.cu:20" "${count[@]}" --allow uninitialized@count.cu:19
expect 0 '"errors": []' "${count[@]}" --json --allow uninitialized@atomics.hpp:84

# Hopper's TMA writes on from the end of a line to the next multiple of 16 bytes.
store=(exec "$tests/cuda/tma_store.ptx" --profile sm90 --arg map:@D:u8:17:64:0)
expect 0 '"errors": []' "${store[@]}" --buffer D=zeros:u8:64 --save D=d.bin --json
[[ $(tr -d '\0' <d.bin | wc -c) == 32 ]] || fail "expected 32 bytes to be written"
expect 3 "out-of-bounds" "${store[@]}" --buffer D=zeros:u8:17

# The command's own CUDA runner is a client of the driver too.
expect 0 "the device gives the same bits" emulate --profile sm90 -- \
  "$coopref" "${scale[@]}" --arg @D --arg @X --arg 3 --device cuda
expect 1 "sm90-vulkan offers only Vulkan" emulate --profile sm90-vulkan -- false
expect 4 "sm80 offers only CUDA" emulate --profile sm80 -- true

# The back end takes wmma for it, and the profile would take mma's 8x8x4.
expect 0 "pass" run "$tests/cuda/unnamed-path.json" --device ptx --profile sm80 --strict

one=(suite --device ptx --filter 'arithmetic.subgroup_32.f16_16x16_a.scale')
expect 0 "Pass: 1" "${one[@]}" --compiler 'cp {ptx} {out}'
expect 1 "elements differ" "${one[@]}" --compiler 'sed s/mul.rn/add.rn/ {ptx} > {out}'
expect 1 "in the compile phase" "${one[@]}" --compiler 'head -n 40 {ptx} > {out}'
expect 2 "{ptx} or {cuda}" "${one[@]}" --compiler 'true {out}'
exit $failed
