// Bytes in and bytes out, with each of the usual ways to number pixels.
import type { Kernel } from '../kernel';

function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

/** A 3 by 3 box blur that repeats the border pixels. */
export const blur: Kernel = (random) => {
  const width = 1920;
  const height = 1080;
  const source = random.fill(new Uint8Array(width * height), 0, 256);
  const out = new Uint8Array(width * height);
  return {
    inputs: [width, height, source],
    outputs: [out],
    // Ten operations, on two pixels to a 32-bit lane.
    needs: () => ({ bytes: 2 * out.length, integerOperations: 5 * out.length }),
    range: [height, width],
    body: (y, x) => {
      let sum = 0;
      for (let dy = -1; dy <= 1; dy++) {
        for (let dx = -1; dx <= 1; dx++) {
          sum += source[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
        }
      }
      out[y * width + x] = Math.floor(sum / 9);
    },
  };
};

/** An item is an RGBA pixel, as in a canvas. */
export const sepia: Kernel = (random) => {
  const pixels = 1920 * 1080;
  const source = random.fill(new Uint8ClampedArray(pixels * 4), 0, 255);
  const out = new Uint8ClampedArray(pixels * 4);
  return {
    inputs: [pixels, source],
    outputs: [out],
    // Fifteen for the sums, and six conversions.
    needs: () => ({ bytes: 8 * pixels, doubleOperations: 21 * pixels }),
    range: pixels,
    body: (i) => {
      const p = i * 4;
      const r = source[p];
      const g = source[p + 1];
      const b = source[p + 2];
      out[p] = 0.393 * r + 0.769 * g + 0.189 * b;
      out[p + 1] = 0.349 * r + 0.686 * g + 0.168 * b;
      out[p + 2] = 0.272 * r + 0.534 * g + 0.131 * b;
      out[p + 3] = source[p + 3];
    },
  };
};

/** Darkens towards the corners. An item recovers x and y from its flat index. */
export const vignette: Kernel = (random) => {
  const width = 1920;
  const height = 1080;
  const radius = 1200;
  const source = random.fill(new Uint8Array(width * height), 0, 256);
  const out = new Uint8Array(width * height);
  return {
    inputs: [width, height, radius, source],
    outputs: [out],
    needs: () => ({ roots: out.length, divisions: out.length }),
    range: width * height,
    body: (i) => {
      const x = i % width;
      const y = Math.floor(i / width);
      const dx = x - width / 2;
      const dy = y - height / 2;
      out[i] = source[i] * Math.max(0, 1 - Math.sqrt(dx * dx + dy * dy) / radius);
    },
  };
};

/** The size of the brightness gradient. An item is a whole row. */
export const gradientRows: Kernel = (random) => {
  const width = 7680;
  const height = 4320;
  const source = random.fill(new Uint8Array(width * height), 0, 256);
  const out = new Uint8Array(width * height);
  return {
    inputs: [width, height, source],
    outputs: [out],
    needs: () => ({ bytes: 2 * out.length }),
    range: height - 1,
    body: (y) => {
      for (let x = 0; x < width - 1; x++) {
        const i = y * width + x;
        out[i] = Math.min(255, Math.abs(source[i + 1] - source[i]) + Math.abs(source[i + width] - source[i]));
      }
    },
  };
};
