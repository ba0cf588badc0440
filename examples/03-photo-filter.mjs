// Lesson 3: images. A kernel reads them by coordinate, as colours from 0 to 1, and a sampler says what lies
// beyond their edges. This filter inks a photo's outlines, as in a comic.

import { CLContext } from 'opencl-napi'
import { Failure, readArguments } from './support/command-line.mjs'
import { readPicture, writePng } from './support/picture.mjs'

const { words, options } = readArguments(['<photo>', '<out.png>'], { ink: [100, 0, 1000] })
const [input, output] = words
const { width, height, data } = await readPicture(input)

const context = new CLContext()
const { name, imageSupport, image2dMaxWidth, image2dMaxHeight } = context.device
if (!imageSupport) throw new Failure(`${name} has no images`)
if (width > image2dMaxWidth || height > image2dMaxHeight) {
  throw new Failure(`${name} takes images up to ${image2dMaxWidth} x ${image2dMaxHeight}, not ${width} x ${height}`)
}

const { kernels } = await context.buildProgram(`
  kernel void outline(read_only image2d_t photo, sampler_t sampler, float ink, write_only image2d_t result) {
    int2 here = (int2)(get_global_id(0), get_global_id(1));

    // Sobel's operator: how fast the brightness changes, across and down.
    float2 slope = 0;
    for (int y = -1; y <= 1; y++) {
      for (int x = -1; x <= 1; x++) {
        float brightness = dot(read_imagef(photo, sampler, here + (int2)(x, y)).xyz, (float3)(0.299f, 0.587f, 0.114f));
        slope += brightness * (float2)(x * (2 - y * y), y * (2 - x * x));
      }
    }

    float4 color = read_imagef(photo, sampler, here);
    color.xyz *= fmax(1 - ink * length(slope), 0.0f);
    write_imagef(result, here, color);
  }`)

// The default format is 8-bit RGBA, as decoders and a canvas's ImageData have it.
const photo = context.createImage({ width, height, data, access: 'read-only' })
const result = context.createImage({ width, height, access: 'write-only' })
// Outside the photo this gives the nearest pixel, so the kernel needs no test for the border.
const sampler = context.createSampler({ addressing: 'clamp-to-edge', filter: 'nearest' })

// A range may have up to three dimensions: here, one work-item for each pixel.
kernels.outline.launch([width, height], photo, sampler, options.ink / 100, result)
await writePng(output, { width, height, data: await result.read() })
console.log(`Outlined ${width} x ${height} pixels on ${name}, and wrote ${output}`)
