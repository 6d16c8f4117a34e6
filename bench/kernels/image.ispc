#include "../runners/twin.isph"

// The first and last columns are done apart, or every load would be a gather.
export void blur(PART, Int width, Int height, IN(uint8) source, OUT(uint8) out) {
  FOR_SHARE(y, height) {
    IN(uint8) up = source + max(y - 1, 0) * width;
    IN(uint8) row = source + y * width;
    IN(uint8) down = source + min(y + 1, height - 1) * width;
#define COLUMN(x) ((uint16)up[x] + (uint16)row[x] + (uint16)down[x])
    foreach (x = 1 ... width - 1) out[y * width + x] = (uint16)(COLUMN(x - 1) + COLUMN(x) + COLUMN(x + 1)) / (uint16)9;
    out[y * width] = (2 * COLUMN(0) + COLUMN(1)) / 9;
    out[y * width + width - 1] = (COLUMN(width - 2) + 2 * COLUMN(width - 1)) / 9;
  }
}

static inline int saturate(double value) { return min((int)round(value), 255); }

// A pixel is one word, so that loads and stores are dense.
export void sepia(PART, Int pixels, IN(int32) source, OUT(int32) out) {
  foreach (i = SHARE(pixels)) {
    const int pixel = source[i];
    const double r = pixel & 255, g = (pixel >> 8) & 255, b = (pixel >> 16) & 255;
    out[i] = saturate(0.393d * r + 0.769d * g + 0.189d * b) | saturate(0.349d * r + 0.686d * g + 0.168d * b) << 8 |
             saturate(0.272d * r + 0.534d * g + 0.131d * b) << 16 | (pixel >> 24) << 24;
  }
}

export void vignette(PART, Int width, Int height, Real radius, IN(uint8) source, OUT(uint8) out) {
  FOR_SHARE(y, height) {
    foreach (x = 0 ... width) {
      const double dx = x - width / 2.0d, dy = y - height / 2.0d;
      out[y * width + x] = (int)((int)source[y * width + x] * max(0.0d, 1 - sqrt(dx * dx + dy * dy) / radius));
    }
  }
}

export void gradientRows(PART, Int width, Int height, IN(uint8) source, OUT(uint8) out) {
  FOR_SHARE(y, height - 1) {
    foreach (i = y * width ... (y + 1) * width - 1) {
      const int16 here = source[i];
      const int16 across = (int16)source[i + 1] - here, down = (int16)source[i + width] - here;
      out[i] = min((int16)255, (int16)(max(across, -across) + max(down, -down)));
    }
  }
}
