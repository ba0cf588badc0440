// What a context's handle stands for.

import * as core from '../../../index'
import { defs } from '../defs'
import { create } from '../errors'
import { encode } from '../values'
import { NativeResource } from './resource'

export class ContextResource extends NativeResource<core.CLContext> {
  readonly kind = 'context'
  readonly #properties: unknown[]

  constructor(devices: core.CLDevice[], properties: unknown[]) {
    super(create(() => new core.CLContext(devices), defs.CL_INVALID_DEVICE))
    this.#properties = properties
  }

  override info(code: number): Uint8Array {
    return code === defs.CL_CONTEXT_PROPERTIES ? encode('size_t', ...this.#properties) : super.info(code)
  }
}
