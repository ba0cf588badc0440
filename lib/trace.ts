// A context's commands in the Trace Event format: a process for each device, a thread for each queue.

import type * as api from '../index'
import { addon, type TraceRecord } from './addon'

function toTraceFile({ lanes, spans }: TraceRecord): api.TraceFile {
  const devices = [...new Set(lanes.map((lane) => lane.device))]
  const places = lanes.map((lane, index) => ({ pid: devices.indexOf(lane.device) + 1, tid: index + 1 }))
  const label = (name: string, pid: number, tid: number, text: string): api.TraceEvent => {
    return { name, cat: '__metadata', ph: 'M', ts: 0, pid, tid, args: { name: text } }
  }
  const traceEvents = devices.map((device, index) => label('process_name', index + 1, 0, device))
  let queues = 0
  for (const [index, { pid, tid }] of places.entries()) {
    traceEvents.push(label('thread_name', pid, tid, lanes[index]?.service ? 'new memory' : `queue ${++queues}`))
  }
  let last = 0
  for (const { name, kind, bytes, lane, queued, start, end } of spans) {
    const event = { name: name || kind, cat: kind, pid: 0, tid: 0, ...places[lane] }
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
  addon.startTrace(context)
  let result: Promise<api.TraceFile> | undefined
  const finish = async (): Promise<api.TraceFile> => toTraceFile(await addon.stopTrace(context))
  return {
    stop(): Promise<api.TraceFile> {
      result ??= finish()
      return result
    },
  }
}
