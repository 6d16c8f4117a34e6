#include "../runners/twin.isph"

export void pointInPolygon(PART, Int n, Int corners, IN(double) borderX, IN(double) borderY, IN(double) xs,
                           IN(double) ys, OUT(uint8) within) {
  foreach (i = SHARE(n)) {
    const double x = xs[i], y = ys[i];
    int inside = 0;
    for (uniform int a = 0, b = corners - 1; a < corners; b = a++) {
      if ((borderY[a] > y) != (borderY[b] > y)) {
        if (x < (borderX[b] - borderX[a]) * (y - borderY[a]) / (borderY[b] - borderY[a]) + borderX[a]) inside ^= 1;
      }
    }
    within[i] = inside;
  }
}

export void bondYield(PART, Int n, IN(double) prices, IN(double) coupons, IN(int32) periods, OUT(double) yields) {
  foreach (i = SHARE(n)) {
    const double price = prices[i], coupon = coupons[i];
    const int count = periods[i];
    double rate = coupon / price;
    for (int pass = 0; pass < 50; pass++) {
      const double discount = 1 / (1 + rate);
      double value = 100, slope = 0;
      for (int period = 0; period < count; period++) {
        const double due = value + coupon;
        slope = slope * discount + due;
        value = due * discount;
      }
      const double step = (value - price) / (slope * discount * discount);
      rate += step;
      if (abs(step) < 1.0d-10) break;
    }
    yields[i] = rate;
  }
}

export void life(PART, Int width, Int height, IN(uint8) cells, OUT(uint8) next) {
  FOR_SHARE(y, height) {
    IN(uint8) up = cells + (y + height - 1) % height * width;
    IN(uint8) row = cells + y * width;
    IN(uint8) down = cells + (y + 1) % height * width;
#define AROUND(left, x, right) \
  up[left] + up[x] + up[right] + row[left] + row[right] + down[left] + down[x] + down[right]
#define STEP(left, x, right) next[y * width + x] = ((AROUND(left, x, right)) | row[x]) == (uint8)3 ? (uint8)1 : (uint8)0
    STEP(width - 1, 0, 1);
    foreach (x = 1 ... width - 1) STEP(x - 1, x, x + 1);
    STEP(width - 2, width - 1, 0);
  }
}

export void biquad(PART, Int channels, Int length, Real b0, Real b1, Real b2, Real a1, Real a2, IN(float) samples,
                   OUT(float) out) {
  foreach (channel = SHARE(channels)) {
    double z1 = 0, z2 = 0;
    for (uniform int t = 0; t < length; t++) {
      const double x = samples[channel * length + t];
      const double y = b0 * x + z1;
      z1 = b1 * x - a1 * y + z2;
      z2 = b2 * x - a2 * y;
      out[channel * length + t] = (float)y;
    }
  }
}

// Two gathers of words bring the four bytes. The lower word starts early, so that it ends inside the picture.
export void rotateImage(PART, Int width, Int height, Real cosine, Real sine, IN(uint8) source, OUT(uint8) out) {
  FOR_SHARE(y, height) {
    foreach (x = 0 ... width) {
      const double u = cosine * (x - width / 2.0d) + sine * (y - height / 2.0d) + width / 2.0d;
      const double v = cosine * (y - height / 2.0d) - sine * (x - width / 2.0d) + height / 2.0d;
      int value = 0;
      if (and(and(u >= 0, v >= 0), and(u < width - 1, v < height - 1))) {
        const int left = (int)u, top = (int)v;
        const int p = top * width + left;
        const int above = *((const uniform int32*)(source + p));
        const int below = *((const uniform int32*)(source + (p + width - 2)));
        const int a = above & 255, b = (above >> 8) & 255, c = (below >> 16) & 255, d = (below >> 24) & 255;
        const double upper = a + (u - left) * (b - a), lower = c + (u - left) * (d - c);
        value = (int)(upper + (v - top) * (lower - upper));
      }
      out[y * width + x] = value;
    }
  }
}
