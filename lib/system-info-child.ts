// The process that `systemInfo({ isolate: true })` starts.

import type { SystemInfoOptions } from '../index'
import { answerParent } from './isolate'
import { systemInfo } from './system-info'

answerParent((options: SystemInfoOptions) => systemInfo(options))
