# What the tests of commands share. It takes the command as $1, and moves to a folder of its own.
set -u
coopref=$1
tests=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder" || exit 1
export VK_LOADER_DRIVERS_SELECT='lvp*' ASAN_OPTIONS=detect_leaks=0 # lavapipe, which leaks
failed=0

fail() {
  echo "coopref $last: $1" && cat out err
  failed=1
}

# expect CODE TEXT ARGUMENTS...
expect() {
  last=${*:3}
  "$coopref" "${@:3}" >out 2>err
  local code=$?
  [[ $code == "$1" ]] && grep -qF -- "$2" out err || fail "expected $1 and '$2', got $code"
  [[ $1 != [23] || $(cat out err | wc -l) == 1 ]] || fail "expected one line"
}

# json VALUE PATH...: the last command printed one JSON object, which holds the value there.
json() {
  [[ $(head -c 1 out) == "{" && $(tail -c 2 out) == "}" ]] || fail "expected one object"
  echo "file(READ out text)
        string(JSON value GET \"\${text}\" ${*:2})
        message(\"\${value}\")" >get.cmake
  [[ $(cmake -P get.cmake 2>&1) == "$1" ]] || fail "expected $1 at ${*:2}"
}
