#!/usr/bin/env bash
# run.sh READER SECONDS [LIBFUZZER FLAGS]: makes seeds if there are none, and fuzzes one reader.
# It runs from the project's root. The corpus and the findings stay in build/fuzz/READER.
set -euo pipefail
shopt -s nullglob
reader=$1 folder=build/fuzz/$1 coopref=build/bin/coopref
seeds=$folder/seeds.part

generated_cases() {
  local work=$folder/generated
  rm -rf "$work"
  for profile in exact sm90-vulkan; do
    "$coopref" fuzz --device emulator --profile $profile --count 300 --jobs 1 \
      --out "$work/state-$profile" --record "$work/$profile" >&2
  done
  find "$work"/{exact,sm90-vulkan} tests/known examples -name '*.json' -size "-$1" | sort
}

compile() {
  glslang --quiet --target-env vulkan1.3 -S comp -P'#extension GL_GOOGLE_include_directive : enable' \
    -o "$seeds/$((++count)).spv" "$@"
}

make_seeds() {
  count=0
  case $reader in
    npy) find tests/recordings -name '*.npy' -size -2k | sort | head -n 20 ;;
    case) generated_cases 16k ;;
    profile) ls emulator/profiles/data/*.json ;;
    ptx)
      tar -xf tests/recordings/ptx_jobs.tar.xz -C "$folder" --one-top-level=jobs
      find "$folder/jobs" -name '*.ptx' | sort
      ls tests/fuzz/*.ptx
      ;;
    spirv)
      for shader in examples/*.comp tests/spirv/shaders/*.comp tests/fuzz/*.comp; do
        compile "$shader"
        compile -g "$shader"
        compile -gVS "$shader"
      done >&2
      generated_cases 12k | while read -r case; do
        "$coopref" show --source glsl "$case" >"$folder/seed.comp" || continue
        count=$((count + 1000))
        compile "$folder/seed.comp" >&2
      done
      ;;
  esac | while read -r file; do cp "$file" "$seeds/$((++count))"; done
}

mkdir -p "$folder/corpus"
if [[ ! -d $folder/seeds ]]; then
  mkdir -p "$seeds"
  make_seeds
  mv "$seeds" "$folder/seeds"
fi
# Recording a whole stack for each allocation would take a tenth of the time.
export ASAN_OPTIONS=malloc_context_size=2:quarantine_size_mb=32 UBSAN_OPTIONS=print_stacktrace=1
end=$((SECONDS + $2))
until build/fuzz/bin/fuzz_readers "--$reader" -max_total_time=$((end - SECONDS)) -timeout=20 \
  -rss_limit_mb=3072 -mutate_depth=2 -entropic_scale_per_exec_time=1 -print_final_stats=1 \
  -exact_artifact_path="$folder/finding" "${@:3}" "$folder"/{corpus,seeds}; do
  # Our reader starts after validation, so go on past a module that crashes spirv-val itself.
  [[ $reader == spirv && -e $folder/finding ]] || exit 1
  spirv-val --target-env vulkan1.3 "$folder/finding" && status=0 || status=$?
  ((status > 128)) || exit 1
  mv "$folder/finding" "$(mktemp "$folder/validator-crash-XXXX")"
  ((SECONDS < end)) || break
done
