#!/usr/bin/env bash
# A campaign that is killed at 50 random moments, and once runs out of disk, ends as one that is not.
set -euo pipefail
coopref=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
fail() { echo "$1" && cat err && exit 1; }

# The compiler refuses one case in five or so, and so there are findings to lose too.
fuzz=("$coopref" fuzz --device spirv --profile lavapipe --seed 5 --jobs 2 --input-sets 1 --json
  --compiler '! grep -q coopMatTranspose {glsl} && cp {spirv} {out}' --examples 1000)

RANDOM=1
kills=0 before=0
while ((kills < 50)); do
  "${fuzz[@]}" --count 1000000 --out killed >/dev/null 2>err &
  sleep "0.$((RANDOM % 6))$((RANDOM % 10))"
  kill -9 $!
  status=0
  { wait $! || status=$?; } 2>/dev/null
  ((status == 137)) || fail "it ended by itself, with $status"
  ((++kills))
  rm -rf counted
  compgen -G 'killed/*.db' >/dev/null || continue
  # It exits with 1 for findings, and with 4 if the kills came before the first case ended.
  "$coopref" merge killed --out counted --json >counted.json 2>err || [[ $? == [14] ]] || fail "it cannot be read"
  now=$(sed -n 's/^  "cases": \(.*\),/\1/p' counted.json)
  ((now >= before)) || fail "it had finished $before cases, and now only $now"
  before=$now
done

count=$((before + 100))
status=0
(trap '' XFSZ && ulimit -f 64 && "${fuzz[@]}" --count $count --out killed >/dev/null 2>err) || status=$?
((status == 5)) || fail "with a full disk it ended with $status"

"${fuzz[@]}" --count $count --out killed >resumed.json 2>err || (($? == 1))
grep -q "Resuming" err || fail "it started afresh"
mv killed resumed
"${fuzz[@]}" --count $count --out killed >whole.json 2>err || (($? == 1))
grep -q "\"cases\": $count," whole.json && grep -q '"group": "crash' whole.json || fail "it found nothing"
diff resumed.json whole.json
diff -r -x '*.db*' -x '*.part' resumed killed
echo "$count cases, $before of them between kills"
