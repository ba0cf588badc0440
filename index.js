const api = require('./dist/index.js')

// Named one by one, so that `import` finds them too.
exports.CLWrapper = api.CLWrapper
exports.CLPlatform = api.CLPlatform
exports.CLDevice = api.CLDevice
exports.CLContext = api.CLContext
exports.CLCommandQueue = api.CLCommandQueue
exports.CLEvent = api.CLEvent
exports.CLUserEvent = api.CLUserEvent
exports.CLBuffer = api.CLBuffer
exports.CLSvmBuffer = api.CLSvmBuffer
exports.CLImage = api.CLImage
exports.CLSampler = api.CLSampler
exports.CLPipe = api.CLPipe
exports.CLProgram = api.CLProgram
exports.CLKernel = api.CLKernel
exports.CLError = api.CLError
exports.CLBuildError = api.CLBuildError
exports.getPlatforms = api.getPlatforms
exports.getDevices = api.getDevices
exports.selectDevice = api.selectDevice
exports.defaultContext = api.defaultContext
exports.systemInfo = api.systemInfo
exports.memoryUsage = api.memoryUsage
exports.scope = api.scope
exports.local = api.local
exports.struct = api.struct
