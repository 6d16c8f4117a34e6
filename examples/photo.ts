// An image pipeline. sharp decodes and encodes, and abreast does what sharp has no operation for: it equalises the
// brightness, and paints each pixel with the mean of the calmest square that touches it (the Kuwahara filter).
// Usage: node scripts/run.mjs examples/photo.ts [picture] [--out painting.png]
import { extname } from 'node:path';
import { parallelFor, parallelScan } from 'abreast';
import { program } from 'commander';
import sharp from 'sharp';
import { fail, readInput, writeOutput } from './support/command';
import { paintLandscape, type Picture } from './support/landscape';

const RADIUS = 4;

function paint({ width, height, data }: Picture): Uint8ClampedArray {
  const pixels = width * height;
  const luma = new Uint8ClampedArray(pixels);
  parallelFor(pixels, (i) => (luma[i] = 0.299 * data[4 * i] + 0.587 * data[4 * i + 1] + 0.114 * data[4 * i + 2]));
  const histogram = new Uint32Array(256);
  parallelFor(pixels, (i) => histogram[luma[i]]++);
  const darker = parallelScan(
    256,
    (k) => histogram[k],
    (sum, count) => sum + count,
    0,
    new Float64Array(256),
  );

  const at = (y: number, x: number) =>
    Math.min(Math.max(y, 0), height - 1) * width + Math.min(Math.max(x, 0), width - 1);
  function square(top: number, left: number) {
    let [red, green, blue, sum, squares] = [0, 0, 0, 0, 0];
    for (let dy = 0; dy <= RADIUS; dy++) {
      for (let dx = 0; dx <= RADIUS; dx++) {
        const i = at(top + dy, left + dx);
        red += data[4 * i];
        green += data[4 * i + 1];
        blue += data[4 * i + 2];
        sum += luma[i];
        squares += luma[i] * luma[i];
      }
    }
    const n = (RADIUS + 1) ** 2;
    return { red: red / n, green: green / n, blue: blue / n, mean: sum / n, variance: squares / n - (sum / n) ** 2 };
  }

  const out = new Uint8ClampedArray(4 * pixels);
  parallelFor([height, width], (y, x) => {
    let calmest = square(y, x);
    for (let k = 1; k < 4; k++) {
      const other = square(y - (k >> 1) * RADIUS, x - (k & 1) * RADIUS);
      if (other.variance < calmest.variance) calmest = other;
    }
    // Half-way to an even spread of brightness.
    const gain = 0.5 + (127.5 * darker[Math.round(calmest.mean)]) / pixels / (calmest.mean + 1);
    const i = 4 * (y * width + x);
    out[i] = gain * calmest.red;
    out[i + 1] = gain * calmest.green;
    out[i + 2] = gain * calmest.blue;
    out[i + 3] = data[i + 3];
  });
  return out;
}

/** Upright and as 8-bit sRGB with alpha, whatever the file holds: grey, CMYK, 16 bits or a palette. */
async function decode(file: string): Promise<Picture> {
  try {
    const image = sharp(readInput(file), { autoOrient: true }).toColourspace('srgb').ensureAlpha();
    const { data, info } = await image.raw({ depth: 'uchar' }).toBuffer({ resolveWithObject: true });
    return { width: info.width, height: info.height, data };
  } catch (error) {
    fail(`Cannot read ${file} as a picture: ${(error as Error).message}`);
  }
}

async function main(input: string | undefined, { out }: { out: string }): Promise<void> {
  const picture = input === undefined ? paintLandscape() : await decode(input);
  const painting = sharp(paint(picture), { raw: { width: picture.width, height: picture.height, channels: 4 } });
  const format = extname(out).slice(1).toLowerCase() as keyof typeof sharp.format;
  console.log(`Wrote ${writeOutput(out, await painting.toFormat(format).toBuffer(), [input])}`);
}

program
  .argument('[picture]', 'JPEG, PNG, WebP, TIFF, AVIF, GIF or SVG')
  .option('--out <file>', 'the picture to write, in the format of its extension', 'painting.png')
  .action(main)
  .parseAsync()
  .catch((error: Error) => fail(error.message));
