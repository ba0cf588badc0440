// INITIAL and ROUNDS are SHA-256's constants, which 05-sha256-search.mjs computes.
constant uint initial[8] = {INITIAL};
constant uint rounds[64] = {ROUNDS};

uint turn(uint word, uint bits) { return rotate(word, 32 - bits); }

// The first 64 bits of the hash of one padded block. The block is used up.
ulong sha256(uint *w) {
  uint a = initial[0], b = initial[1], c = initial[2], d = initial[3];
  uint e = initial[4], f = initial[5], g = initial[6], h = initial[7];
  #pragma unroll
  for (int i = 0; i < 64; i++) {
    if (i >= 16) {
      uint far = w[(i + 1) % 16], near = w[(i + 14) % 16];
      w[i % 16] += (turn(far, 7) ^ turn(far, 18) ^ (far >> 3)) + w[(i + 9) % 16] +
                   (turn(near, 17) ^ turn(near, 19) ^ (near >> 10));
    }
    uint first = h + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + bitselect(g, f, e) + rounds[i] + w[i % 16];
    uint second = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + bitselect(a, b, a ^ c);
    h = g, g = f, f = e, e = d + first;
    d = c, c = b, b = a, a = first + second;
  }
  return upsample(initial[0] + a, initial[1] + b);
}

// The block starts with 16 empty bytes, where each work-item writes its own number in hexadecimal.
kernel void search(constant uint *block, ulong first, uint bits, global uint *found) {
  uint index = get_global_id(0);
  ulong number = first + index;
  uint w[16];
  for (int i = 0; i < 16; i++) w[i] = block[i];
  for (int i = 0; i < 16; i++) {
    uint digit = (number >> (60 - 4 * i)) & 15;
    w[i / 4] |= (digit + (digit < 10 ? '0' : 'a' - 10)) << (24 - 8 * (i % 4));
  }
  // Several work-items may succeed at once. Keeping the least gives the same answer on every device.
  if (clz(sha256(w)) >= bits) atomic_min(found, index);
}
