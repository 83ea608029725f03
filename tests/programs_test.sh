#!/usr/bin/env bash
# Runs the samples as a user would, with what only a whole process can show.
set -euo pipefail
export POCL_CACHE_DIR=$TEST_TMPDIR/pocl

samples/image_add
CLWEAVE_DEVICES=all POCL_DEVICES="pthread pthread" samples/many_devices
samples/two_chains 20 "$TEST_TMPDIR/a graph.dot"
dot -Tsvg "$TEST_TMPDIR/a graph.dot" | grep 'sum_a: RAW' >/dev/null

echo "In check mode, and traced:"
CLWEAVE_CHECK=1 CLWEAVE_TRACE=$TEST_TMPDIR/run.svg samples/image_add 2>"$TEST_TMPDIR/error"
CLWEAVE_CHECK=1 samples/two_chains 5 /dev/null 2>>"$TEST_TMPDIR/error"
CLWEAVE_CHECK=1 samples/many_devices 2>>"$TEST_TMPDIR/error"
if grep . "$TEST_TMPDIR/error"; then exit 1; fi
xmllint --noout "$TEST_TMPDIR/run.svg"

echo "On one CPU, where TBB has no workers:"
cpu=$(taskset --cpu-list --pid $$ | grep -oE '[0-9]+$')
taskset --cpu-list "$cpu" samples/two_chains 20 /dev/null

echo "Four processes that fill one cache at once, and one that reads it:"
export CLWEAVE_CACHE=$TEST_TMPDIR/shared
processes=()
for _ in 1 2 3 4; do
  samples/image_add &
  processes+=($!)
done
for process in "${processes[@]}"; do wait "$process"; done
samples/image_add
[ "$(find "$CLWEAVE_CACHE" -type f | wc -l)" -eq 1 ]

echo "With no driver:"
mkdir "$TEST_TMPDIR/none"
if OCL_ICD_VENDORS=$TEST_TMPDIR/none samples/image_add 2>"$TEST_TMPDIR/error"; then exit 1; fi
grep pocl-opencl-icd "$TEST_TMPDIR/error"
