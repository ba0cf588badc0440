// A SPIR-V module, assembled here so that no compiler is needed. It is
// `kernel void k(global int *out) { *out = C; }`, where C is specialization constant 1, by default 5.

const op = (code, ...operands) => [((operands.length + 1) << 16) | code, ...operands]
const [VOID, INT, POINTER, SIGNATURE, CONSTANT, KERNEL, OUT, BLOCK, BOUND] = [1, 2, 3, 4, 5, 6, 7, 8, 9]

export const storeConstant = Uint32Array.from([
  ...[0x07230203, 0x00010000, 0, BOUND, 0],
  ...op(17, 4), // OpCapability Addresses
  ...op(17, 6), // OpCapability Kernel
  ...op(14, 2, 2), // OpMemoryModel Physical64 OpenCL
  ...op(15, 6, KERNEL, 'k'.charCodeAt(0)), // OpEntryPoint Kernel
  ...op(71, CONSTANT, 1, 1), // OpDecorate SpecId 1
  ...op(19, VOID), // OpTypeVoid
  ...op(21, INT, 32, 0), // OpTypeInt
  ...op(32, POINTER, 5, INT), // OpTypePointer CrossWorkgroup
  ...op(33, SIGNATURE, VOID, POINTER), // OpTypeFunction
  ...op(50, INT, CONSTANT, 5), // OpSpecConstant
  ...op(54, VOID, KERNEL, 0, SIGNATURE), // OpFunction
  ...op(55, POINTER, OUT), // OpFunctionParameter
  ...op(248, BLOCK), // OpLabel
  ...op(62, OUT, CONSTANT), // OpStore
  ...op(253), // OpReturn
  ...op(56), // OpFunctionEnd
])
