// Neighbouring items leave their inner loops at different times.
import { total, type Kernel } from '../kernel';

export const mandelbrot: Kernel = () => {
  const width = 600;
  const height = 480;
  const maxSteps = 256;
  const steps = new Int32Array(width * height);
  return {
    inputs: [width, height, maxSteps],
    outputs: [steps],
    // Eight for a step, and a comparison.
    needs: () => ({ doubleOperations: 9 * total(steps) }),
    range: [height, width],
    body: (y, x) => {
      const cr = (3 * x) / width - 2;
      const ci = (2.4 * y) / height - 1.2;
      let zr = 0;
      let zi = 0;
      let step = 0;
      while (step < maxSteps && zr * zr + zi * zi <= 4) {
        const real = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = real;
        step++;
      }
      steps[y * width + x] = step;
    },
  };
};

/** The values outgrow 32 bits on the way, but stay exact in a double. */
export const collatz: Kernel = () => {
  const n = 200_000;
  const steps = new Int32Array(n);
  return {
    inputs: [n],
    outputs: [steps],
    // A step takes six operations on 64-bit lanes.
    needs: () => ({ doubleOperations: 6 * total(steps) }),
    range: n,
    body: (i) => {
      let value = i + 1;
      let step = 0;
      while (value !== 1) {
        value = value % 2 === 0 ? value / 2 : 3 * value + 1;
        step++;
      }
      steps[i] = step;
    },
  };
};
