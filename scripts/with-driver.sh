#!/usr/bin/env bash
# Runs a command with one driver alone: scripts/with-driver.sh pocl|oclgrind|intel|apple|small|rusticl command...
# `apple` is PoCL behind the test library, posing as Apple's driver on an M1. `small` is Oclgrind behind it, posing as
# a GPU that allows only small work-groups. .ci/install puts the drivers in place.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
cache=$root/.cache
use_test_library() {
  OPENCL_DYLIB_PATH=$(cd "$root" && node --input-type=module \
    -e "import { faultEnv } from './__test__/support/fault.mjs'; console.log(faultEnv().OPENCL_DYLIB_PATH)")
  export OPENCL_DYLIB_PATH
}
case $1 in
  pocl) library=$(cat /etc/OpenCL/vendors/pocl.icd) ;;
  oclgrind) library=/usr/lib/oclgrind/liboclgrind-rt-icd.so ;;
  intel)
    library=$(cat "$cache"/intel/etc/OpenCL/vendors/*.icd)
    # It needs a newer C++ library than the one that Node would load first.
    export LD_LIBRARY_PATH=$cache/intel/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    ;;
  apple)
    library=$(cat /etc/OpenCL/vendors/pocl.icd)
    export FAULT_APPLE=1
    use_test_library
    ;;
  small)
    library=/usr/lib/oclgrind/liboclgrind-rt-icd.so
    export FAULT_SMALL=1 FAULT_QUIRKS=small
    use_test_library
    ;;
  rusticl)
    library=$cache/rusticl/libRusticlOpenCL.so.1
    export RUSTICL_ENABLE=llvmpipe LP_CL=1
    ;;
  *) echo "usage: $0 pocl|oclgrind|intel|apple|small|rusticl command..." >&2; exit 2 ;;
esac
vendors=$cache/vendors/$1
mkdir -p "$vendors"
[ "$(cat "$vendors/driver.icd" 2>/dev/null)" = "$library" ] || echo "$library" >"$vendors/driver.icd"
shift
OCL_ICD_VENDORS=$vendors exec "$@"
