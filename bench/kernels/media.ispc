#include "../runners/twin.isph"

static inline uint8 lowestByte(uint8 a, uint8 b, uint8 c) { return min(min(a, b), c); }
static inline uint8 highestByte(uint8 a, uint8 b, uint8 c) { return max(max(a, b), c); }
static inline uint8 medianByte(uint8 a, uint8 b, uint8 c) { return max(min(a, b), min(max(a, b), c)); }

export void medianFilter(PART, Int width, Int height, IN(uint8) source, OUT(uint8) out) {
  FOR_SHARE(y, height) {
    IN(uint8) row = source + y * width;
    OUT(uint8) line = out + y * width;
    if (y == 0 || y == height - 1) {
      foreach (x = 0 ... width) line[x] = row[x];
      continue;
    }
    IN(uint8) up = row - width;
    IN(uint8) down = row + width;
    line[0] = row[0];
    line[width - 1] = row[width - 1];
    foreach (x = 1 ... width - 1) {
      const uint8 a = up[x - 1], b = up[x], c = up[x + 1], d = row[x - 1], e = row[x], f = row[x + 1];
      const uint8 g = down[x - 1], h = down[x], i = down[x + 1];
      const uint8 low = highestByte(lowestByte(a, b, c), lowestByte(d, e, f), lowestByte(g, h, i));
      const uint8 high = lowestByte(highestByte(a, b, c), highestByte(d, e, f), highestByte(g, h, i));
      line[x] = medianByte(low, medianByte(medianByte(a, b, c), medianByte(d, e, f), medianByte(g, h, i)), high);
    }
  }
}

static inline uint32 channelOf(int scaled) { return clamp(scaled >> 8, 0, 255); }

static inline uint64 pixelOf(int luma, int u, int v) {
  const int light = 298 * (luma - 16) + 128;
  return channelOf(light + 409 * v) | channelOf(light - 100 * u - 208 * v) << 8 | channelOf(light + 516 * u) << 16 |
         0xff000000u;
}

// A lane takes two pixels, so that nothing is gathered or scattered.
export void yuvToRgba(PART, Int width, Int height, IN(uint16) luma, IN(uint8) blue, IN(uint8) red, OUT(uint64) rgba) {
  Int pairs = width / 2;
  FOR_SHARE(y, height) {
    foreach (pair = 0 ... pairs) {
      const int both = luma[y * pairs + pair];
      const int u = (int)blue[y / 2 * pairs + pair] - 128, v = (int)red[y / 2 * pairs + pair] - 128;
      rgba[y * pairs + pair] = pixelOf(both & 255, u, v) | pixelOf(both >> 8, u, v) << 32;
    }
  }
}

export void bilateralFilter(PART, Int width, Int height, Int radius, Real spaceFalloff, Real toneFalloff,
                            IN(double) source, OUT(double) out) {
  FOR_SHARE(y, height) {
    foreach (x = 0 ... width) {
      const double centre = source[y * width + x];
      double sum = 0, weights = 0;
      for (uniform int dy = max(-radius, -y); dy <= min(radius, height - 1 - y); dy++) {
        for (uniform int dx = -radius; dx <= radius; dx++) {
          if (and(x + dx >= 0, x + dx < width)) {
            const double value = source[(y + dy) * width + dx + x];
            const double change = value - centre;
            const double weight = exp(-(dx * dx + dy * dy) * spaceFalloff - change * change * toneFalloff);
            sum += weight * value;
            weights += weight;
          }
        }
      }
      out[y * width + x] = sum / weights;
    }
  }
}

// A lane takes a frame, since the runs of the early stages are shorter than a vector.
export void shortTimeFourier(PART, Int frames, Int size, Int hop, IN(float) samples, IN(double) taper,
                             IN(int32) reversed, IN(double) cosines, IN(double) sines, OUT(double) real,
                             OUT(double) imaginary) {
  double res[512], ims[512];
  assert(size <= 512);
  foreach (frame = SHARE(frames)) {
    for (uniform int k = 0; k < size; k++) {
      res[k] = samples[frame * hop + reversed[k]] * taper[reversed[k]];
      ims[k] = 0;
    }
    for (uniform int span = 1; span < size; span *= 2) {
      for (uniform int run = 0; run < size; run += 2 * span) {
        for (uniform int k = 0; k < span; k++) {
          Int a = run + k;
          Int b = a + span;
          const double re = res[b] * cosines[span + k] - ims[b] * sines[span + k];
          const double im = res[b] * sines[span + k] + ims[b] * cosines[span + k];
          res[b] = res[a] - re;
          ims[b] = ims[a] - im;
          res[a] += re;
          ims[a] += im;
        }
      }
    }
    for (uniform int k = 0; k < size; k++) real[frame * size + k] = res[k];
    for (uniform int k = 0; k < size; k++) imaginary[frame * size + k] = ims[k];
  }
}

// ISPC counts leading zeros a lane at a time. The bits of a float hold the same exponent and mantissa.
export void muLaw(PART, Int n, IN(float) samples, OUT(uint8) codes) {
  foreach (i = SHARE(n)) {
    const int level = (int)floor(samples[i] * 32767.0d + 0.5d);
    const int magnitude = min(abs(level), 32635) + 132;
    const int code = (int)(intbits((float)magnitude) >> 19) - (134 << 4);
    codes[i] = ~(((level >> 31) & 0x80) | code);
  }
}
