#!/usr/bin/env bash
# Runs the fuser's tests on Oclgrind, which also reports each access out of bounds and each barrier
# that not all items reach. Further arguments go to the test program.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
echo /usr/lib/oclgrind/liboclgrind-rt-icd.so >"$scratch/oclgrind.icd"

# One test is too large to interpret.
OCL_ICD_VENDORS=$scratch OPENCL_LAYERS=$(realpath "$1") OCLGRIND_LOG=$scratch/log \
  CLWEAVE_DEVICES=Oclgrind CLWEAVE_CACHE=$scratch/cache "$2" \
  --gtest_filter='Chains.*:Bundles.*:Traps.*:*RandomGraphs*:-*KeepOnlySoMuch*' "${@:3}"
if [ -s "$scratch/log" ]; then
  head -n 50 "$scratch/log"
  exit 1
fi
