// Makes this process act as one with no device. The tests' own context was made before, so they can use both back ends.

import '../support/index.mjs'

process.env.OPENCL_DEVICE = 'none'
process.removeAllListeners('warning')
