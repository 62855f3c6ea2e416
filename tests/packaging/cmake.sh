#!/usr/bin/env bash
# Other CMake projects can use the library, installed or as a subproject, without Vulkan or CUDA.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$(mktemp -d)
# In a folder beside build/, and with its flags, the compiler cache has every object.
beside=$PWD/build-packaging
trap 'rm -rf "$folder" "$beside"' EXIT

absent=(-DCMAKE_DISABLE_FIND_PACKAGE_{VulkanHeaders,CUDAToolkit,CLI11}=ON)
no_spirv=(-DCMAKE_DISABLE_FIND_PACKAGE_{glslang,SPIRV-Tools}=ON)

# build SOURCE BINARY [CMAKE OPTIONS]
build() {
  cmake --fresh -S "$1" -B "$2" -G Ninja --log-level=WARNING -Wno-unused-cli "${absent[@]}" \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_COMPILE_WARNING_AS_ERROR=ON "${@:3}"
  cmake --build "$2" -- --quiet
}

build . "$beside" -DCOOPREF_SPIRV=OFF "${no_spirv[@]}"
cmake --install "$beside" --prefix "$folder/emulator" >/dev/null
cp -r examples/googletest "$folder"
build "$folder"/googletest{,/build} -Dcoopref_ROOT="$folder/emulator" "${no_spirv[@]}"
"$folder/googletest/build/gemm_test" --gtest_brief=1

build . "$beside" -DCOOPREF_COMMAND=OFF
cmake --install "$beside" --prefix "$folder/with-spirv" >/dev/null
build tests/packaging/installed "$folder/build" -Dcoopref_ROOT="$folder/with-spirv"
"$folder/build/reverse" examples/missing_barrier.comp

build tests/packaging/subproject "$beside" -DCMAKE_CXX_FLAGS="-O2 -DNDEBUG" "${no_spirv[@]}"
"$beside/product"
