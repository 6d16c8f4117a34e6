#include "../runners/twin.isph"

export void mandelbrot(PART, Int width, Int height, Int maxSteps, OUT(int32) steps) {
  FOR_SHARE(y, height) {
    foreach (x = 0 ... width) {
      const double cr = 3.0d * x / width - 2, ci = 2.4d * y / height - 1.2d;
      double zr = 0, zi = 0;
      int step = 0;
      for (; step < maxSteps; step++) {
        if (zr * zr + zi * zi > 4) break;
        // A lane that has left may run on, which takes the blends out of the chain.
        unmasked {
          const double real = zr * zr - zi * zi + cr;
          zi = 2 * zr * zi + ci;
          zr = real;
        }
      }
      steps[y * width + x] = step;
    }
  }
}

export void collatz(PART, Int n, OUT(int32) steps) {
  foreach (i = SHARE(n)) {
    int64 value = i + 1;
    int step = 0;
    while (value != 1) {
      value = select((value & 1) == 0, value >> 1, 3 * value + 1);
      step++;
    }
    steps[i] = step;
  }
}
