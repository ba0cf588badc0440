/* An OpenCL library whose launches do nothing. All other functions come from the real one, which it is linked to. */
int clSetKernelArg() { return 0; }
int clEnqueueNDRangeKernel() { return 0; }
