import type { SystemInfo, SystemInfoOptions } from '../index'
import { addon } from './addon'

export async function systemInfo(options?: SystemInfoOptions): Promise<SystemInfo> {
  return (await addon.survey(options?.timeout ?? 10_000)) ?? { status: 'timeout', hint: 'timeout', platforms: [] }
}
