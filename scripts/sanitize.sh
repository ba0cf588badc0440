#!/usr/bin/env bash
# Runs tests on PoCL with the addon built for AddressSanitizer: scripts/sanitize.sh [files]. Any report fails the run.
# It needs a built checkout, Linux x64, clinfo and GCC's libasan.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=$PWD/.cache/sanitize
target=x86_64-unknown-linux-gnu

RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Zsanitizer=address -Zexternal-clangrt' \
  CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_STRIP=none CARGO_PROFILE_RELEASE_DEBUG=1 \
  cargo build --release --quiet --target $target --target-dir "$folder"
cp "$folder/$target/release/libopencl_napi.so" "$folder/addon.node"
rm -f "$folder"/report.*

# clinfo, which some tests compare with, overflows a buffer of its own.
mkdir -p "$folder/bin"
printf '#!/bin/sh\nLD_PRELOAD= exec "%s" "$@"\n' "$(command -v clinfo)" >"$folder/bin/clinfo"
chmod +x "$folder/bin/clinfo"

# Node and the drivers have their own signal handlers, keep memory until exit, and mix their allocators.
options=detect_leaks=0:handle_segv=0:use_sigaltstack=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0
status=0
scripts/with-driver.sh pocl env PATH="$folder/bin:$PATH" OPENCL_NAPI_BINARY="$folder/addon.node" \
  ASAN_OPTIONS="$options:allocator_may_return_null=1:log_path=$folder/report" \
  LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" \
  node scripts/test.mjs "$@" || status=$?
if grep -s SUMMARY "$folder"/report.*; then exit 1; fi
exit $status
