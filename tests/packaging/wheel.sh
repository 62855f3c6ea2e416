#!/usr/bin/env bash
# The wheel works in a clean virtual environment, away from the checkout.
# usage: wheel.sh WHEEL, or anything else that pip installs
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

python "$root/tests/packaging/licenses.py" "$package"
"$root/tests/packaging/command.sh" coopref
python -c 'import coopref; assert coopref.DeviceUnderTest("spirv").suite()' # it finds the command

# The examples of release 1.0 are unchanged, and work. cmake.sh builds the one for GoogleTest, and
# test_hopper.py needs a GPU, as does the campaign. To change one, first keep a copy for these checks.
sha256sum --check --quiet "$root/tests/packaging/examples-1.0.sha256"
coopref run examples/mirrored_tile.json
sed 's/--device vulkan --device cuda/--device emulator/; s/7d/1s/' examples/campaign.sbatch |
  SLURM_ARRAY_TASK_ID=1 SLURM_CPUS_PER_TASK=1 bash
pytest --quiet examples/pytest/test_shader.py
# PyTorch makes the system's libstdc++ global before coopref comes.
LD_PRELOAD=libstdc++.so.6 pytest --quiet examples/pytest/test_shader.py
