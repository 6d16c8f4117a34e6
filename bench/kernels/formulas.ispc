#include "../runners/twin.isph"

static inline double normalDistribution(double x) {
  const double t = 1 / (1 + 0.2316419d * abs(x));
  const double series =
      t * (0.31938153d + t * (-0.356563782d + t * (1.781477937d + t * (-1.821255978d + t * 1.330274429d))));
  const double tail = 0.3989422804014327d * exp(-0.5d * x * x) * series;
  return select(x < 0, tail, 1 - tail);
}

export void blackScholes(PART, Int n, Real rate, Real volatility, IN(double) spot, IN(double) strike, IN(double) years,
                         OUT(double) call, OUT(double) put) {
  foreach (i = SHARE(n)) {
    const double spread = volatility * sqrt(years[i]);
    const double d1 = (log(spot[i] / strike[i]) + (rate + 0.5d * volatility * volatility) * years[i]) / spread;
    const double discounted = strike[i] * exp(-rate * years[i]);
    const double price = spot[i] * normalDistribution(d1) - discounted * normalDistribution(d1 - spread);
    call[i] = price;
    put[i] = price - spot[i] + discounted;
  }
}

export void haversine(PART, Int n, Real fromLatitude, Real fromLongitude, IN(double) latitude, IN(double) longitude,
                      OUT(double) distance) {
  Real radians = 3.141592653589793d / 180;
  Real fromCosine = cos(fromLatitude * radians);
  foreach (i = SHARE(n)) {
    const double north = sin((latitude[i] - fromLatitude) * radians / 2);
    const double east = sin((longitude[i] - fromLongitude) * radians / 2);
    const double h = north * north + fromCosine * cos(latitude[i] * radians) * east * east;
    distance[i] = 2 * 6371 * asin(sqrt(h));
  }
}

// Lanes run along a row. The tolerance covers the other order of the sum.
export void softmax(PART, Int rows, Int columns, IN(double) scores, OUT(double) shares) {
  FOR_SHARE(row, rows) {
    Int start = row * columns;
    Int end = start + columns;
    double highests = -UNBOUNDED, totals = 0;
    foreach (k = start ... end) highests = max(highests, scores[k]);
    Real highest = reduce_max(highests);
    foreach (k = start ... end) {
      const double weight = exp(scores[k] - highest);
      shares[k] = weight;
      totals += weight;
    }
    Real total = reduce_add(totals);
    foreach (k = start ... end) shares[k] /= total;
  }
}

// The generator of formulas.cpp.
static inline double draw(uniform uint64 seed, uint32 x, uint32 y) {
  const uniform uint32 low = seed, high = seed >> 32;
  const uniform uint32 parity = low ^ high ^ 0x1bd11bda;
#define MIX(bits) x += y, y = (y << bits | y >> (32 - bits)) ^ x
#define ROUNDS(a, b, c, d, keyX, keyY) MIX(a), MIX(b), MIX(c), MIX(d), x += keyX, y += keyY
  x += low;
  y += high;
  ROUNDS(13, 15, 26, 6, high, parity + 1);
  ROUNDS(17, 29, 16, 24, parity, low + 2);
  ROUNDS(13, 15, 26, 6, low, high + 3);
  ROUNDS(17, 29, 16, 24, high, parity + 4);
  ROUNDS(13, 15, 26, 6, parity, low + 5);
  return ((int)(x >> 6) * 134217728.0d + (int)(y >> 5)) * (1 / 9007199254740992.0d);
}

export uniform double monteCarlo(PART, Int n, Real seed) {
  int hits = 0;
  foreach (i = SHARE(n)) {
    const double x = draw(intbits(seed), i, 0), y = draw(intbits(seed), i, 1);
    if (x * x + y * y < 1) hits++;
  }
  return reduce_add(hits);
}
