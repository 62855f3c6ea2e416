#!/usr/bin/env bash
# An installed command runs fuzz, gemm and emulate, away from the checkout and its environment.
# usage: command.sh COOPREF
set -euo pipefail
command=$(realpath "$(command -v "$1")")
root=$(realpath "$(dirname "$0")/../..")
deps=${COOPREF_DEPS:-$root/.deps}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
cp "$root"/tests/recordings/gemm/f16_128_128_256/{A,B,D_plain}.npy .
cp "$root/tests/released/1.0/findings/partial-block.json" case.json
cp "$root/tests/packaging/cuda_program.py" .

coopref() { env -i "$command" "$@"; }

coopref fuzz --device spirv --profile sm90-vulkan --strict --count 5

coopref gemm A.npy B.npy -o D.npy --profile sm90 --types f16,f16,f32
cmp <(tail -c 65536 D.npy) <(tail -c 65536 D_plain.npy) # the bits of cuBLAS

# A reproducer links nothing of coopref's, and checks its own results.
coopref export case.json --source glsl -o . >/dev/null
"$deps/bin/g++" host.cpp -I"$deps/include" -lvulkan -o vulkan_program
coopref emulate --profile sm90-vulkan -- ./vulkan_program shader.spv
coopref emulate --profile sm90 -- "$deps/bin/python" cuda_program.py
