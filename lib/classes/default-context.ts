// The context for programs that need only one.

import type * as api from '../../index'
import { scope } from '../core/scope'
import { CLContext } from './index'

let shared: api.CLContext | undefined

export function defaultContext(): api.CLContext {
  if (!shared || shared.released || shared.isLost) shared = scope.escape(new CLContext())
  return shared
}
