// Poses of other vendors' machines, which only list devices: `inChild(work, { env: listingEnv([[platform, device]]) })`.

import { libraryOf } from './libraries.mjs'

const text = (value) => Buffer.from(`${value}\0`)
const int = (value) => Buffer.from(new Uint32Array([value].flat()).buffer)
const long = (value) => Buffer.from(new BigUint64Array([value].flat().map(BigInt)).buffer)
const bytes = (digits) => Buffer.from(digits.replaceAll('-', ''), 'hex')

/** The code and the encoding of each query that a pose can answer. */
const QUERIES = {
  type: [0x1000, (type) => long({ cpu: 2, gpu: 4 }[type])],
  vendorId: [0x1001, int],
  units: [0x1002, int],
  clock: [0x100c, int],
  memory: [0x101f, long],
  name: [0x102b, text],
  vendor: [0x102c, text],
  version: [0x102f, text],
  extensions: [0x1030, text],
  isIntegrated: [0x1035, int],
  uuid: [0x106a, bytes],
  capabilityMajor: [0x4000, int],
  capabilityMinor: [0x4001, int],
  topology: [0x4037, (bus) => Buffer.concat([int(1), Buffer.alloc(17), Buffer.of(bus, 0, 0)])],
  boardName: [0x4038, text],
  simdUnits: [0x4040, int],
  simdWidth: [0x4041, int],
  subGroupSizes: [0x4108, long],
  partitions: [0x1044, long],
  pciBus: [0x410f, (bus) => int([0, bus, 0, 0])],
}

const USUAL = { type: 'gpu', version: 'OpenCL 3.0', extensions: '', memory: 2 ** 33, isIntegrated: 0, partitions: 0 }

export const RADEON_6800 = {
  name: 'gfx1030',
  boardName: 'AMD Radeon RX 6800',
  vendor: 'Advanced Micro Devices, Inc.',
  vendorId: 0x1002,
  extensions: 'cl_amd_device_attribute_query',
  topology: 3,
  // The driver counts the card's 60 compute units in pairs.
  units: 30,
  simdUnits: 4,
  simdWidth: 32,
  clock: 2105,
}

export const GEFORCE_3060 = {
  name: 'NVIDIA GeForce RTX 3060',
  vendor: 'NVIDIA Corporation',
  vendorId: 0x10de,
  extensions: 'cl_nv_device_attribute_query cl_khr_device_uuid cl_khr_pci_bus_info',
  uuid: '11111111-2222-3333-4444-555555555555',
  pciBus: 1,
  capabilityMajor: 8,
  capabilityMinor: 6,
  units: 28,
  clock: 1777,
}

/**
 * The environment variables for a machine with these platforms.
 * @param {[name: string, ...devices: Partial<Record<keyof typeof QUERIES, unknown>>[]][]} platforms
 * @returns {Record<string, string>}
 */
export function listingEnv(platforms) {
  const line = (subject, code, answer) => `\n${subject.toString(16)} ${code.toString(16)} ${answer.toString('hex')}`
  const lines = platforms.flatMap(([name, ...devices], index) => {
    const platform = 0x100 * (index + 1)
    const ofDevices = devices.flatMap((device, position) =>
      Object.entries({ ...USUAL, ...device }).map(([key, value]) => {
        const [code, encode] = QUERIES[key]
        return line(platform + 1 + position, code, encode(value))
      }),
    )
    return [line(platform, 0x0901, text('OpenCL 3.0')), line(platform, 0x0902, text(name)), ...ofDevices]
  })
  return { OPENCL_DYLIB_PATH: libraryOf('listing.c', 'listing.so'), LISTING: lines.join(''), OPENCL_DEVICE: '' }
}
