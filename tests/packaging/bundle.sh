#!/usr/bin/env bash
# The bundle runs where it is unpacked, with none of the environment that built it.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

root=$PWD
./dev package
tar -C "$folder" -xf build/coopref.tar.gz
cd "$folder"
if ldd coopref/bin/coopref | grep '=>' | grep -vE "=> (/usr)?/lib|=> $folder/"; then
  exit 1
fi
python3 "$root/tests/packaging/licenses.py" coopref
"$root/tests/packaging/command.sh" coopref/bin/coopref
