// opencl-napi/array

export { DeviceArray, type Variables } from './device-array'
export type { Operand } from './methods'
export type { ElementOf, Elements, HistogramOptions, Promoted, RandomOptions, RealOf, ScanOptions } from './types'
