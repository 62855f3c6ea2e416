#!/usr/bin/env bash
# An installed command finds its drivers. Its own runners are the Vulkan and the CUDA program.
# usage: emulate.sh COOPREF
set -euo pipefail
coopref=$(realpath "$(command -v "$1")")
root=$(realpath "$(dirname "$0")/../..")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# The Vulkan loader and NVRTC are the machine's to provide.
ln -s "${COOPREF_DEPS:-$root/.deps}"/lib/lib{vulkan,nvrtc}* .
emulate() { env -i LD_LIBRARY_PATH="$folder" "$coopref" emulate "$@"; }

emulate --profile sm90-vulkan -- \
  "$coopref" exec "$root/examples/missing_barrier.comp" -D MENDED --bind 0=zeros:u32:64 \
  --profile sm90-vulkan --device vulkan

cat >store.ptx <<'END'
.version 8.0
.target sm_90
.address_size 64
.entry store(.param .u64 to) {
  .reg .u64 %address;
  ld.param.u64 %address, [to];
  st.u32 [%address], 7;
  ret;
}
END
emulate --profile sm90 -- \
  "$coopref" exec store.ptx --local-size 1 --buffer D=zeros:u32:1 --arg @D --profile sm90 --device cuda
