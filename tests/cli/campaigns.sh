#!/usr/bin/env bash
# Exit codes and output of fuzz, merge, report, reduce, export and suite.
source "$(dirname "$0")/expect.sh"
cp "$tests/program/doubling.json" good.json

fuzz=(fuzz --count 8 --jobs 2 --out findings)
expect 0 "emulator as sm90" "${fuzz[@]}" --device emulator --profile sm90 --strict --json --record ran
json 8 verdicts pass
[[ $(ls ran | wc -l) == 8 && ! -e findings/unreduced ]] || fail "expected 8 records and no finding"
expect 0 "pass" run ran --recorded --strict
expect 0 "8 portable and 0 profile cases" "${fuzz[@]}" --device emulator --profile none
broken=(--device spirv --compiler 'false {spirv} {out}')
once=(fuzz --count 1 --reduce-time 0 --out findings "${broken[@]}")
expect 1 "replay: coopref run findings/" "${once[@]}"
eval "replay=($(sed -n 's/^ *replay: coopref //p' out))"
expect 1 "crash" "${replay[@]}"
cp -r findings known
expect 0 "1  known: " "${once[@]}" --known known
mkdir misspelt
for file in known/*.json; do sed 's/"phase:compile"/"phase:compiler"/' "$file" >"misspelt/${file#*/}"; done
expect 1 'the nearest is "phase:compile"' "${once[@]}" --known misspelt
expect 2 "holds no finding" "${once[@]}" --known good.json
expect 2 "--device" fuzz
expect 2 "--count" fuzz --device emulator --count 0
expect 2 "--count" fuzz --device emulator --count -1
expect 2 "not a whole number" fuzz --device emulator --count 1,0
expect 0 "" fuzz --device emulator --count 010 --seed 0x10 --out padded --json
json 10 cases && json 16 devices 0 seed
for flag in --seed --profile --compiler --known --out; do expect 2 "$flag: " fuzz --device spirv $flag ''; done
expect 2 "--out: it is empty" fuzz --device emulator --out= folder
expect 2 'lacks a value before "--strict"' fuzz --device emulator --out --strict
expect 2 "--device: it is empty" run good.json --device ''
expect 2 "--compiler needs --device" run good.json --compiler 'false {spirv} {out}'
expect 2 "is not a time" fuzz --device emulator --time soon
expect 2 "is not a folder" fuzz --device emulator --out good.json/findings
expect 4 "no device cuda:99" "${fuzz[@]}" --device cuda:99
VK_LOADER_DRIVERS_SELECT=none expect 4 "no device vulkan:0" "${fuzz[@]}" --device vulkan

expect 0 "Resuming findings/campaign-" "${fuzz[@]}" --device emulator --profile none --json
json 8 cases
for shard in 1/0 3/2 1 1/-2 1/2x; do expect 2 "is not I/N" fuzz --device emulator --shard $shard; done
expect 2 'lacks a value before "-1/2"' fuzz --device emulator --shard -1/2

shards=(fuzz --device emulator --profile lavapipe --count 60 --out "the shards" --json)
expect 0 "" "${shards[@]}" --shard 1/3 && json 50 cases
expect 0 "" "${shards[@]}" --shard 2/3 && json 10 cases
expect 0 "" "${shards[@]}" --shard 0/3 && json 0 cases
expect 0 "" merge "the shards" --out merged --json && json 60 verdicts pass
! grep -q warning err || fail "expected no warning"
expect 0 "lacks 50 of its first 60 cases" merge "the shards"/*2of3.db --out part
expect 0 "has 2 of 3 shards" merge "the shards"/*1of3.db --out part
expect 4 "no case ran" merge "the shards"/*3of3.db --out nothing
head -c -3000 "the shards"/*1of3.db >cut.db
expect 2 "cut.db: " merge cut.db --out nothing
echo '{"extends": "lavapipe"}' >mine.json
expect 0 "" fuzz --device emulator --profile mine.json --count 1 --out mine --record judged
expect 0 "Resuming" fuzz --device emulator --profile "$PWD/mine.json" --count 1 --out mine
rm mine.json
expect 2 "the case's own profile does not load" run judged --recorded
touch known/._campaign.db known/._finding.json
expect 1 "1 crash" merge known --out merged
expect 1 "--device spirv --compiler 'false {spirv} {out}'" merge known --out merged --json
expect 0 "merged/report.html" report merged
grep -q "the compiler exited" merged/report.html || fail "expected the finding"
expect 2 "holds no campaign's .db file" report ran
expect 2 "missing: No such file" merge missing --out merged
expect 2 "not a database" report good.json

finding=$(ls known/*.json | head -n 1)
mended=(--device spirv --compiler "cp '{spirv}' \"{out}\"")
expect 0 "fixed; it was a crash" run "$finding" "${mended[@]}"
expect 0 "1 of 1 findings are fixed" run known "${mended[@]}"
expect 0 "does not show it fixed" run "$finding" --device spirv
for command in "dd 'if={spirv}' \"of={out}\"" "sh -c 'cp {spirv} {out}'" "sh -c \"cp '{spirv}' '{out}'\"" \
  ": \\' && cp {spirv} {out}"; do
  expect 0 "fixed; it was a crash" run "$finding" --device spirv --compiler "$command"
done
expect 0 "" fuzz --device vulkan --count 1 --out sound --record sound
sed -i 's/"pass"/"deviation"/' sound/*.json
expect 0 "fixed; it was a deviation" run sound --device vulkan
sed -i 's/"profile": "lavapipe"/"profile": "mine.json"/' sound/*.json
expect 0 "does not show it fixed" run sound --device vulkan
expect 0 "= scale(" reduce good.json -o small.json --test 'spirv-dis {spirv} | grep -q OpMatrixTimesScalar'
(($(wc -c <small.json) < $(wc -c <good.json))) || fail "expected a smaller case"
# The test's third run stops the reduction, after one step.
TMPDIR=$folder "$coopref" reduce good.json -o stopped.json \
  --test ': {case}; echo >>runs; [ $(wc -l <runs) -lt 3 ] || kill $PPID' >out 2>err
[[ $? == 143 ]] || fail "expected the reduction to be stopped"
(($(wc -c <stopped.json) < $(wc -c <good.json))) || fail "expected the case of the first step"
expect 2 "its status is 1" reduce good.json -o small.json --test 'false {case}'
expect 2 "must name the case" reduce good.json -o small.json --test true
expect 2 "either --device or --test" reduce good.json -o small.json
expect 0 "good-reproducer/shader.spv" export good.json
expect 2 "is not a folder" export good.json -o small.json

suite=(suite --device spirv --profile lavapipe --filter 'load.*.f32_8x8_acc.*_major')
names=load.subgroup_8.f32_8x8_acc
expect 0 "$names.row_major" "${suite[@]}" --list
[[ $(wc -l <out) == 4 ]] || fail "expected four names"
expect 0 "" "${suite[@]}" --list --json && json 4 tests && json $names.row_major names 1
expect 0 "" "${suite[@]}" --shard 2/3 --json && json 1 verdicts pass
broken=("${suite[@]}" --compiler '! grep -q ColumnMajor {glsl} && cp {spirv} {out}')
expect 1 "Pass: 2, Crash: 2" "${broken[@]}" --out results --junit results/junit.xml
grep -q 'tests="4" failures="0" errors="2"' results/junit.xml || fail "expected two errors"
expect 1 "crash" run results/$names.column_major.json --device spirv --compiler 'false {spirv} {out}'
expect 0 "Pass: 2, ExpectedFail: 2" "${broken[@]}" --baseline results/failures.csv
expect 1 "UnexpectedPass: 2" "${suite[@]}" --baseline results/failures.csv
expect 0 "Pass: 4" "${suite[@]}" --out results
[[ ! -e results/$names.column_major.json ]] || fail "expected no case of a test that passes now"
printf '\xef\xbb\xbf# from Windows\r\n%s, Crash \r\n\r\n' $names.column_major >fails.txt
echo 'shared_col.*r$  # a comment' >patterns.txt
expect 0 "Skip: 1, ExpectedFail: 1" "${broken[@]}" --baseline fails.txt --skips patterns.txt
expect 0 "ExpectedFail: 1, KnownFlake: 1" "${broken[@]}" --baseline fails.txt --flakes patterns.txt
printf '%s\nno.such.test\n' $names.row_major >list.txt
expect 0 "lacks 1 of the tests in --caselist" "${broken[@]}" --caselist list.txt
expect 0 "Pass: 3, Flake: 1" "${suite[@]}" --jobs 1 --compiler '! mkdir struck && cp {spirv} {out}'
sed s/Crash/Fail/ fails.txt >other.txt
expect 1 "Crash: 1" "${broken[@]}" --baseline other.txt --skips patterns.txt
sed s/Crash/Broken/ fails.txt >bad.txt
expect 2 "bad.txt:2: \"Broken\" is not one of" "${suite[@]}" --baseline bad.txt
echo "$names.gone,Fail" >gone.txt
expect 0 "lacks 1 of the tests in --baseline" "${suite[@]}" --baseline gone.txt
echo "$names.packed,ExpectedFail" >bad.txt
expect 2 "does not say what to expect" "${suite[@]}" --baseline bad.txt
# The second compilation sends coopref what a CI job gets when its time is up.
expect 5 "Pass: 1, Missing: 3" "${suite[@]}" --jobs 1 --junit late.xml \
  --compiler 'mkdir once || kill $(cut -d" " -f4 /proc/$PPID/stat); cp {spirv} {out}'
grep -q 'errors="3"' late.xml || fail "expected the results so far"
echo '(' >bad.txt
expect 2 "bad.txt:1: \"(\" is no regular expression" "${suite[@]}" --skips bad.txt
echo . >all.txt
expect 4 "no test ran" "${suite[@]}" --skips all.txt
expect 4 "no test of this device's suite is chosen" suite --device emulator --filter nothing
expect 4 "there is no suite 3" suite --device emulator --suite-version 3
expect 4 "no test of this device's suite" suite --device emulator --filter 'reduce_ext.*'
expect 0 '"suite": 2' suite --device emulator --suite-version 2 --json --filter 'reduce_ext.subgroup_8.s32_8x8_acc.*'
VK_LOADER_DRIVERS_SELECT=none expect 4 "no device vulkan:0" suite --device vulkan

coopref=${coopref}_suite
expect 0 "PASSED  ] 4 tests" --gtest_filter='load.*.f32_8x8_acc.*_major'
expect 1 "crash: in the compile phase" --gtest_filter=control.subgroup_8.f32_16x24_acc.loop_member
expect 1 "no test ran" --gtest_filter=nothing
exit $failed
