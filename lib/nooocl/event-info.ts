// The queries that an event answers.

import { defs } from './defs'
import { CLWrapper, number, withInfo } from './wrapper'

type Time = (info: CLWrapper) => number | string
const time = (code: number): Time => number('ulong', code, { live: true })

const TIMES = {
  /** When the command was enqueued, in nanoseconds. Above 2^53 it is a decimal string. */
  profilingCommandQueued: time(defs.CL_PROFILING_COMMAND_QUEUED),
  /** When it went to the device. */
  profilingCommandSubmit: time(defs.CL_PROFILING_COMMAND_SUBMIT),
  /** When it began. */
  profilingCommandStart: time(defs.CL_PROFILING_COMMAND_START),
  /** When it ended. */
  profilingCommandEnd: time(defs.CL_PROFILING_COMMAND_END),
}

/** The times of a complete command of a profiling queue. */
export class CLProfilingInfo extends withInfo(CLWrapper, 'clGetEventProfilingInfo', TIMES) {}

const PROPERTIES = {
  /** The command's `CL_COMMAND_*` type. */
  commandType: number('uint', defs.CL_EVENT_COMMAND_TYPE),
  /** From `CL_QUEUED` down to `CL_COMPLETE`, or negative after a failure. */
  commandExecutionStatus: number('int', defs.CL_EVENT_COMMAND_EXECUTION_STATUS, { live: true }),
}

/** The queries of a CLEvent. */
export class EventInfo extends withInfo(CLWrapper, 'clGetEventInfo', PROPERTIES) {}
