#!/usr/bin/env bash
# pip installs the last commit from a git URL, and the result passes the checks of the wheel.
# It is a whole build unless ccache has the objects, so CI leaves it out.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
deps=${COOPREF_DEPS:-$root/.deps}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# As in an activated environment. The rest lets the build share ./dev's compiler cache.
export PATH=$deps/bin:$PATH CONDA_PREFIX=$deps CXX=$deps/bin/g++
export TMPDIR=$folder CCACHE_BASEDIR=$folder SKBUILD_BUILD_DIR=build-wheel
export CMAKE_ARGS="-DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_COMPILE_WARNING_AS_ERROR=ON"
"$root/tests/packaging/wheel.sh" "git+file://$root@$(git -C "$root" rev-parse HEAD)"
