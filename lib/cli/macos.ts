// What macOS tells about its graphics cards and about how this process runs. Its OpenCL is a part of the system.

import { type OperatingSystem, outputOf, VENDOR_NAMES, type Vendor } from './system'

const POCL =
  'run `brew install pocl opencl-icd-loader`, and set OPENCL_DYLIB_PATH to ' +
  '"$(brew --prefix opencl-icd-loader)/lib/libOpenCL.dylib"'

const isSet = (name: string): boolean => outputOf('sysctl', '-n', name).trim() === '1'

export const macos: OperatingSystem = {
  graphicsVendors() {
    const cards = outputOf('system_profiler', 'SPDisplaysDataType').match(/^ *Vendor: .*/gm) ?? []
    return (Object.keys(VENDOR_NAMES) as Vendor[]).filter((name) => cards.some((card) => VENDOR_NAMES[name].test(card)))
  },

  howToInstall(need) {
    if (need === 'cpu') return POCL
    const update = 'it comes with macOS, so look in System Settings, under General and Software Update'
    return need === 'loader' ? `unset OPENCL_DYLIB_PATH if it is set; otherwise ${update}` : update
  },

  remarks() {
    const remarks = []
    if (isSet('kern.hv_vmm_present'))
      remarks.push("This is a virtual machine, where Apple's OpenCL may have no device.")
    if (isSet('sysctl.proc_translated')) {
      remarks.push(
        'This Node is for Intel and runs under Rosetta. The one for arm64 is faster, and Homebrew serves only that.',
      )
    }
    return remarks
  },
}
