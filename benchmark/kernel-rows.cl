// The kernels of kernel-rows.mjs, written by hand.

#ifdef ROUNDS_AS_JAVASCRIPT
#pragma OPENCL FP_CONTRACT OFF
#endif

kernel void saxpy(float a, global const float *x, global float *y) {
  const int i = get_global_id(0);
  y[i] += a * x[i];
}

kernel void mandelbrot(int limit, global uint *out) {
  const int column = get_global_id(0), row = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
  const float re = (float)column / width * 3 - 2, im = (float)row / height * 2 - 1;
  float x = 0, y = 0;
  int n = 0;
  while (n < limit && x * x + y * y < 4) {
    const float next = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next;
    n++;
  }
  out[row * width + column] = n;
}

kernel void nBody(global const float *bodies, global float *out) {
  local float tile[4 * 256];
  const int i = get_global_id(0), me = get_local_id(0), count = get_global_size(0);
  const float x = bodies[4 * i], y = bodies[4 * i + 1], z = bodies[4 * i + 2];
  float ax = 0, ay = 0, az = 0;
  for (int start = 0; start < count; start += 256) {
    for (int k = 0; k < 4; k++) tile[4 * me + k] = bodies[4 * (start + me) + k];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < 256; j++) {
      const float dx = tile[4 * j] - x, dy = tile[4 * j + 1] - y, dz = tile[4 * j + 2] - z;
      const float square = dx * dx + dy * dy + dz * dz + 0.01f;
      const float pull = tile[4 * j + 3] / (square * sqrt(square));
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[3 * i] = ax;
  out[3 * i + 1] = ay;
  out[3 * i + 2] = az;
}

kernel void product(int n, global const float *a, global const float *b, global float *out) {
  local float left[256], right[256];
  const int column = get_global_id(0), row = get_global_id(1), x = get_local_id(0), y = get_local_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[16 * y + x] = a[row * n + start + x];
    right[16 * y + x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) sum += left[16 * y + k] * right[16 * k + x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[row * n + column] = sum;
}

kernel void histogram(int length, global const uchar *bytes, global uint *out) {
  local uint counts[256];
  const int me = get_local_id(0);
  counts[me] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < length; i += get_global_size(0)) atomic_add(&counts[bytes[i]], 1u);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&out[me], counts[me]);
}

kernel void hash(int rounds, global uint *out) {
  const int i = get_global_id(0);
  uint h = i;
  for (int round = 0; round < rounds; round++) {
    h = (h ^ (h >> 16)) * 0x85ebca6bu;
    h = (h ^ (h >> 13)) * 0xc2b2ae35u;
    h = rotate(h, 7u) + round;
  }
  out[i] = h;
}

kernel void stencil(int width, int height, global const float *image, global float *out) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x == 0 || y == 0 || x >= width - 1 || y >= height - 1) return;
  float sum = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) sum += image[(y + dy) * width + x + dx];
  out[y * width + x] = sum * 0.125f;
}

kernel void plainProduct(int n, global const float *a, global const float *b, global float *out) {
  const int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
  out[y * n + x] = sum;
}

// OpenCL's own dot may round in another way.
float dotOf(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
float3 unitOf(float3 v) { return v * (1 / sqrt(dotOf(v, v))); }

// Gives the first number of the nearest sphere, or -1.
int nearestIn(global const float *scene, int length, float3 origin, float3 direction, float *nearest) {
  int best = -1;
  for (int first = 0; first + 8 <= length; first += 8) {
    const float3 toCentre = vload3(0, scene + first) - origin;
    const float along = dotOf(toCentre, direction);
    const float square = scene[first + 3] * scene[first + 3] - dotOf(toCentre, toCentre) + along * along;
    if (square <= 0) continue;
    const float distance = along - sqrt(square);
    if (distance > 0.01f && (best < 0 || distance < *nearest)) *nearest = distance, best = first;
  }
  return best;
}

kernel void rayTracer(int length, global const float *scene, global float *out) {
  const int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
  const float3 sun = (float3)(-0.48f, 0.8f, 0.36f);
  const float right = (float)(2 * x) / width - 1, up = 1 - (float)(2 * y) / height;
  float3 origin = (float3)(0, 2.5f, 9), direction = unitOf((float3)(right, up - 0.5f, -2.5f)), colour = 0;
  float share = 1, distance = 0, toShadow = 0;
  for (int bounce = 0; bounce < 4; bounce++) {
    const int hit = nearestIn(scene, length, origin, direction, &distance);
    if (hit < 0) {
      colour += (float3)(0.75f - 0.5f * direction.y, 0.85f - 0.35f * direction.y, 1) * share;
      break;
    }
    origin += direction * distance;
    const float3 normal = unitOf(origin - vload3(0, scene + hit));
    const float light = nearestIn(scene, length, origin, sun, &toShadow) >= 0 ? 0 : fmax(dotOf(normal, sun), 0);
    const float mirroring = scene[hit + 7];
    colour += vload3(0, scene + hit + 4) * (share * (1 - mirroring) * (0.2f + 0.8f * light));
    share *= mirroring;
    direction -= normal * (2 * dotOf(direction, normal));
  }
  vstore3(colour, y * width + x, out);
}
