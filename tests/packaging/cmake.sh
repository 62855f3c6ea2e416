#!/usr/bin/env bash
# Other CMake projects can use the library: installed without Vulkan and CUDA, installed whole,
# and as a subproject.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$(mktemp -d)
# In a folder beside build/, and with its flags, the compiler cache has every object.
beside=$PWD/build-install
trap 'rm -rf "$folder" "$beside"' EXIT

absent=(-DCMAKE_DISABLE_FIND_PACKAGE_{VulkanHeaders,CUDAToolkit,glslang,SPIRV-Tools,CLI11}=ON)

# build SOURCE BINARY [CMAKE OPTIONS]
build() {
  cmake --fresh -S "$1" -B "$2" -G Ninja --log-level=WARNING -Wno-unused-cli \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_COMPILE_WARNING_AS_ERROR=ON "${@:3}"
  cmake --build "$2" -- --quiet
}

build . "$beside" -DCOOPREF_SPIRV=OFF "${absent[@]}"
prefix=$folder/emulator
{ # as the manual has it
  cmake -S . -B build-install -DCOOPREF_SPIRV=OFF
  cmake --build build-install
  cmake --install build-install --prefix "$prefix"
} >/dev/null
cp -r examples/googletest "$folder"
build "$folder"/googletest{,/build} -Dcoopref_ROOT="$prefix" "${absent[@]}"
"$folder/googletest/build/gemm_test" --gtest_brief=1

build . "$beside" -DCOOPREF_{PYTHON,TESTS}=OFF
cmake --install "$beside" --prefix "$folder/whole" >/dev/null
build tests/packaging/installed "$folder/build" -Dcoopref_ROOT="$folder/whole"
"$folder/build/components" examples/missing_barrier.comp "$folder/whole/bin/coopref" >"$folder/case.json"
"$folder/whole/bin/coopref" run "$folder/case.json" --profile sm90-vulkan
tests/packaging/command.sh "$folder/whole/bin/coopref"

# A subproject's units have other paths, and so are not in the cache. This compiles them soonest.
build tests/packaging/subproject "$beside" -DCMAKE_CXX_FLAGS=-DHWY_COMPILE_ONLY_STATIC "${absent[@]}"
"$beside/product"
