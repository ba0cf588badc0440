// What Windows' registry tells about its OpenCL drivers and graphics cards, and where their drivers come from.

import { existsSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import { type Need, type OperatingSystem, outputOf, PCI_VENDORS, type Registration } from './system'

interface RegistryValue {
  key: string
  name: string
  data: string
}

const KHRONOS_VENDORS = 'HKLM\\SOFTWARE\\Khronos\\OpenCL\\Vendors'
// Graphics drivers register their OpenCL library with the adapter, or with a software component that belongs to it.
const DEVICE_CLASSES = 'HKLM\\SYSTEM\\CurrentControlSet\\Control\\Class'
const DISPLAY_ADAPTERS = `${DEVICE_CLASSES}\\{4d36e968-e325-11ce-bfc1-08002be10318}`
const SOFTWARE_COMPONENTS = `${DEVICE_CLASSES}\\{5c4c3332-344d-483c-8739-259e934c9cc8}`

const SOURCES: Record<Need, string> = {
  loader: "install the graphics driver from the card's maker, which brings OpenCL.dll",
  cpu: "install Intel's CPU Runtime for OpenCL Applications",
  NVIDIA: 'install the current driver from nvidia.com/drivers; the one from Windows Update may lack OpenCL',
  AMD: 'install AMD Software from amd.com/support; the driver from Windows Update may lack OpenCL',
  Intel: 'install the current graphics driver from intel.com/support',
  Apple: 'there is none for Windows',
}

/** The values of a key and of all keys below it. */
function valuesUnder(root: string): RegistryValue[] {
  const values: RegistryValue[] = []
  let key = root
  for (const line of outputOf('reg', 'query', root, '/s').split(/\r?\n/)) {
    const [, name, data = ''] = /^ {4}(.+?) {4}REG_\w+ {4}(.*)$/.exec(line) ?? []
    if (name !== undefined) values.push({ key, name, data })
    else if (line.startsWith('HKEY_')) key = line
  }
  return values
}

function registrations(): Registration[] {
  const listed = valuesUnder(KHRONOS_VENDORS).map(({ key, name, data }) => ({
    place: key,
    library: name,
    isDisabled: Number(data) !== 0,
  }))
  const ofAdapters = [DISPLAY_ADAPTERS, SOFTWARE_COMPONENTS]
    .flatMap(valuesUnder)
    .filter(({ name }) => name === 'OpenCLDriverName')
    // `reg` prints a list of strings with these two characters between them.
    .flatMap(({ key, data }) => data.split('\\0').map((library) => ({ place: key, library })))
  return [...listed, ...ofAdapters]
}

function loadAdvice(_reason: string, { library }: Registration): string {
  return isAbsolute(library) && !existsSync(library)
    ? 'That file is gone, perhaps with a driver that was removed. Reinstall the driver, or delete the value with regedit.'
    : "A library that it needs may be missing, or it may be for 32 bits. Reinstall the driver from its maker's site."
}

/** What each display adapter's driver was installed for, such as `pci\ven_10de&dev_2684`. */
function adapterIds(): string[] {
  return valuesUnder(DISPLAY_ADAPTERS).flatMap(({ name, data }) =>
    name === 'MatchingDeviceId' ? data.toLowerCase() : [],
  )
}

export const windows: OperatingSystem = {
  // This loader reads the registry whatever its variables say.
  drivers: { where: () => 'the registry', list: registrations, loadAdvice, canBeTriedAlone: false },
  graphicsVendors: () => [
    ...new Set(adapterIds().flatMap((id) => PCI_VENDORS[/ven_(\w{4})/.exec(id)?.[1] ?? ''] ?? [])),
  ],
  howToInstall: (need) => SOURCES[need],
  remarks() {
    // Windows' fallback driver matches a card by its class alone.
    const usesFallback = adapterIds().some((id) => id.startsWith('pci\\cc_03'))
    const remark =
      "A card runs on the Microsoft Basic Display Adapter, which has no OpenCL. Install its maker's driver."
    return usesFallback ? [remark] : []
  },
}
