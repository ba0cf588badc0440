// opencl-napi/array

// The typings of each group of methods come with its file, so these imports have to stay in the declarations too.
import './members/complex'
import './members/elementwise'
import './members/linear'
import './members/ordering'
import './members/reading'
import './members/reductions'
import './members/views'
import { defineMembers } from './device-array'
import { COMPLEX } from './members/complex'
import { ELEMENTWISE } from './members/elementwise'
import { LINEAR } from './members/linear'
import { ORDERING } from './members/ordering'
import { READING } from './members/reading'
import { REDUCTIONS } from './members/reductions'
import { VIEWS } from './members/views'

defineMembers({ ...READING, ...VIEWS, ...ELEMENTWISE, ...REDUCTIONS, ...ORDERING, ...COMPLEX, ...LINEAR })

export { Bool, Complex64, Complex128, Half } from '../compiler/element-types'
export { DeviceArray, type Operand, type Variables } from './device-array'
export type {
  AxisOption,
  BoolArray,
  Chosen,
  Complex,
  Complex64Array,
  Complex128Array,
  ComplexOf,
  Computed,
  ConvolveOptions,
  ElementFunction,
  ElementOf,
  Elements,
  FromOptions,
  FunctionVariables,
  HalfArray,
  HistogramOptions,
  Indexed,
  MatmulOptions,
  MeanOf,
  Nested,
  NumericOf,
  PadOptions,
  PairFunction,
  PartOf,
  Pixels,
  PositionFunction,
  PrecisionOption,
  Promoted,
  RandomOptions,
  RealOf,
  ReduceOptions,
  ScanOptions,
  Selector,
  ShapeLike,
  SpreadOption,
  SummedAs,
  TotalOf,
  TransformOptions,
} from './types'
