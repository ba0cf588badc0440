// A context's commands in the Trace Event format: a process for each device, a thread for each queue.

import type * as api from '../../index'
import { guarded, internal } from './addon'
import type { TraceRecord } from './internal'

const startRecording = guarded('startTrace', internal.startTrace)
const stopRecording = guarded('stopTrace', internal.stopTrace)

function nameEvent(name: string, pid: number, tid: number, text: string): api.TraceEvent {
  return { name, cat: '__metadata', ph: 'M', ts: 0, pid, tid, args: { name: text } }
}

function toTraceFile(commands: TraceRecord[]): api.TraceFile {
  const devices = [...new Set(commands.map((command) => command.device))]
  const traceEvents = devices.map((device, index) => nameEvent('process_name', index + 1, 0, device))
  const places = new Map<number, { pid: number; tid: number }>()
  let queueCount = 0
  for (const { queue, device, isService } of commands) {
    if (places.has(queue)) continue
    const [pid, tid] = [devices.indexOf(device) + 1, places.size + 1]
    places.set(queue, { pid, tid })
    traceEvents.push(nameEvent('thread_name', pid, tid, isService ? 'new memory' : `queue ${++queueCount}`))
  }
  let last = 0
  for (const { name, kind, bytes, queue, queued, start, end } of commands) {
    const event = { name: name || kind, cat: kind, pid: 0, tid: 0, ...places.get(queue) }
    if (queued === undefined || start === undefined || end === undefined) {
      traceEvents.push({ ...event, ph: 'i', ts: last, args: { failed: true } })
    } else {
      last = start / 1000
      const args = { ...(bytes > 0 && { bytes }), waitedMicroseconds: Math.max(start - queued, 0) / 1000 }
      traceEvents.push({ ...event, ph: 'X', ts: last, dur: Math.max(end - start, 0) / 1000, args })
    }
  }
  return { traceEvents, displayTimeUnit: 'ns' }
}

export function startTrace(context: api.CLContext): api.Trace {
  startRecording(context)
  let result: Promise<api.TraceFile> | undefined
  const finish = async (): Promise<api.TraceFile> => toTraceFile(await stopRecording(context))
  return {
    stop(): Promise<api.TraceFile> {
      result ??= finish()
      return result
    },
  }
}
