#!/usr/bin/env bash
# Runs a command with one driver alone: scripts/with-driver.sh pocl|oclgrind|intel command...
# .ci/install puts the drivers in place.
set -euo pipefail
cache=$(cd "$(dirname "$0")/.." && pwd)/.cache
vendors=$cache/vendors/$1
mkdir -p "$vendors"
case $1 in
  pocl) library=$(cat /etc/OpenCL/vendors/pocl.icd) ;;
  oclgrind) library=/usr/lib/oclgrind/liboclgrind-rt-icd.so ;;
  intel)
    library=$(cat "$cache"/intel/etc/OpenCL/vendors/*.icd)
    # It needs a newer C++ library than the one that Node would load first.
    export LD_LIBRARY_PATH=$cache/intel/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    ;;
  *) echo "usage: $0 pocl|oclgrind|intel command..." >&2; exit 2 ;;
esac
[ "$(cat "$vendors/driver.icd" 2>/dev/null)" = "$library" ] || echo "$library" >"$vendors/driver.icd"
shift
OCL_ICD_VENDORS=$vendors exec "$@"
