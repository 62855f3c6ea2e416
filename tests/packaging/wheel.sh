#!/usr/bin/env bash
# The wheel works in a clean virtual environment, away from the checkout.
# usage: wheel.sh WHEEL
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

python -m venv "$folder/venv"
"$folder/venv/bin/pip" install --quiet "$1" pytest
cp -r "$root/examples" "$folder"
cd "$folder"
export PATH=$folder/venv/bin:/usr/bin:/bin

# It links its own libraries and the system's, and none of the environment that built it.
package=$(echo venv/lib/python*/site-packages/coopref)
if ldd "$package"/{_core.*.so,bin/coopref} | grep '=>' | grep -vE "=> (/usr)?/lib|=> $folder/"; then
  exit 1
fi

product=$root/tests/recordings/gemm/f16_128_128_256
coopref gemm "$product"/{A,B}.npy -o D.npy --profile sm90 --types f16,f16,f32
cmp <(tail -c 65536 D.npy) <(tail -c 65536 "$product/D_plain.npy")
coopref fuzz --device emulator --count 20 --out findings
"$root/tests/packaging/emulate.sh" "$package/bin/coopref"
pytest --quiet examples/pytest/test_shader.py
# PyTorch makes the system's libstdc++ global before coopref comes.
LD_PRELOAD=libstdc++.so.6 pytest --quiet examples/pytest/test_shader.py
