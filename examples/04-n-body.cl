// Body and Physics are declared once, in 04-n-body.mjs.
#include "structs.h"

kernel void advance(global const Body *before, global Body *after, Physics physics, local float4 *tile) {
  uint self = get_global_id(0), lane = get_local_id(0), lanes = get_local_size(0);

  // Work-items past the last body must reach the barriers too, so they go along and only skip the store.
  Body body = before[min(self, physics.count - 1)];
  float3 pull = 0;

  for (uint first = 0; first < physics.count; first += lanes) {
    // Each work-item fetches one body for its whole group. A place past the end gets no mass.
    uint other = first + lane;
    tile[lane] = other < physics.count ? (float4)(before[other].position, before[other].mass) : (float4)0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint i = 0; i < lanes; i++) {
      float3 way = tile[i].xyz - body.position;
      float closeness = rsqrt(dot(way, way) + physics.softening * physics.softening);
      pull += way * (tile[i].w * closeness * closeness * closeness);
    }
    // Nobody may refill the tile while another still reads it.
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  body.velocity += pull * physics.timeStep;
  body.position += body.velocity * physics.timeStep;
  if (self < physics.count) after[self] = body;
}
