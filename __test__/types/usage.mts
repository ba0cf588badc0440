// Compiled, never run: what the compiler must know, and what it must refuse.

import { type CLBuffer, CLContext, type CLEvent, local, scope, struct } from '../../index.js'

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false
const exactly =
  <Wanted,>() =>
  <Found,>(_value: Found, ..._proof: Same<Found, Wanted> extends true ? [] : [never]): void => {}

const context = new CLContext()
const floats = context.createBuffer(new Float32Array(4))
exactly<Float32Array>()(await floats.read())
exactly<BigInt64Array>()(context.createBuffer(BigInt64Array, 4).readSync())
exactly<Uint8Array>()(await context.createBuffer(16).read())
exactly<Uint8Array>()(await context.createBuffer(Buffer.alloc(4)).read())
exactly<Uint32Array>()((await floats.as(Uint32Array).subBuffer(0).map()).data)
exactly<ArrayBuffer>()(await floats.read({ into: new ArrayBuffer(16) }))
exactly<Float32Array>()(await context.createImage({ width: 1, dataType: 'float' }).read())
exactly<Float64Array>()(context.allocPinned(Float64Array, 1))
exactly<CLEvent>()(floats.fill(0, { event: true }))
exactly<undefined>()(floats.fill(0))
exactly<undefined>()(floats.copyTo(floats, { offset: 1 }))
exactly<string>()(context.device.getInfo('name'))
exactly<number | undefined>()(context.device.warpSizeNv)
exactly<CLBuffer<Float32Array>>()(await scope(async () => floats))
exactly<{ id: bigint; at: number[] }[]>()(struct({ id: 'ulong', at: 'float3' }).decodeAll(new Uint8Array()))

const kernel = (await context.buildProgram({ file: new URL('file:///a.cl') })).createKernel('k')
exactly<CLEvent>()(kernel.launch({ global: [1, 2], event: true }, 1, 2n, [1, 2], floats, null, local(4)))

// @ts-expect-error A float buffer does not read as integers.
export const wrong: Int32Array = await floats.read()
// @ts-expect-error There is no such option.
floats.fill(0, { offset: 1, lenght: 1 })
// @ts-expect-error Info properties are read-only.
context.device.name = 'mine'
// @ts-expect-error A string is no argument.
kernel.launch(1, 'text')
