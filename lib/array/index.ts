// opencl-napi/array

// The typings of each group of methods come with its file, so these imports have to stay in the declarations too.
import './members/elementwise'
import './members/ordering'
import './members/reading'
import './members/reductions'
import './members/views'
import { defineMembers } from './device-array'
import { ELEMENTWISE } from './members/elementwise'
import { ORDERING } from './members/ordering'
import { READING } from './members/reading'
import { REDUCTIONS } from './members/reductions'
import { VIEWS } from './members/views'

defineMembers({ ...READING, ...VIEWS, ...ELEMENTWISE, ...REDUCTIONS, ...ORDERING })

export { Half } from '../compiler/element-types'
export { DeviceArray, type Operand, type Variables } from './device-array'
export type {
  AxisOption,
  ElementOf,
  Elements,
  FromOptions,
  HalfArray,
  HistogramOptions,
  MeanOf,
  Nested,
  PadOptions,
  Pixels,
  Promoted,
  RandomOptions,
  RealOf,
  ReduceOptions,
  ScanOptions,
  Selector,
  ShapeLike,
  SpreadOption,
  TotalOf,
} from './types'
