// opencl-napi/array

export { DeviceArray, type Operand, type Variables } from './device-array'
export type { ElementOf, Elements, HistogramOptions, Promoted, RandomOptions, RealOf, ScanOptions } from './types'
