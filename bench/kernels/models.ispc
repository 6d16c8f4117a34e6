#include "../runners/twin.isph"

export void americanPut(PART, Int n, Int steps, Real rate, IN(double) spots, IN(double) strikes, IN(double) years,
                        IN(double) volatilities, OUT(double) puts) {
  double prices[128], values[128];
  assert(steps < 128);
  foreach (i = SHARE(n)) {
    const double spot = spots[i], strike = strikes[i], dt = years[i] / steps;
    const double move = volatilities[i] * sqrt(dt);
    const double up = exp(move), growth = exp(rate * dt);
    const double chance = (growth - 1 / up) / (up - 1 / up);
    const double upWeight = chance / growth, downWeight = (1 - chance) / growth;
    for (uniform int k = 0; k <= steps; k++) {
      prices[k] = spot * exp((2 * k - steps) * move);
      values[k] = max(strike - prices[k], 0.0d);
    }
    for (uniform int step = steps; step > 0; step--) {
      for (uniform int k = 0; k < step; k++) {
        prices[k] *= up;
        values[k] = max(downWeight * values[k] + upWeight * values[k + 1], strike - prices[k]);
      }
    }
    puts[i] = values[0];
  }
}

export void bollingerBands(PART, Int n, Int period, IN(double) prices, OUT(double) upper, OUT(double) lower) {
  foreach (i = SHARE(n)) {
    double sum = 0, squares = 0;
    for (uniform int k = 0; k < period; k++) sum += prices[i + k];
    const double mean = sum / period;
    for (uniform int k = 0; k < period; k++) {
      const double deviation = prices[i + k] - mean;
      squares += deviation * deviation;
    }
    const double band = 2 * sqrt(squares / period);
    upper[i] = mean + band;
    lower[i] = mean - band;
  }
}

export void bounceParticles(PART, Int n, Real dt, Real gravity, Real bounce, IN(float) xs, IN(float) ys, IN(float) vxs,
                            IN(float) vys, OUT(float) nextXs, OUT(float) nextYs, OUT(float) nextVxs,
                            OUT(float) nextVys) {
  foreach (i = SHARE(n)) {
    const double vx = vxs[i], vy = vys[i] - gravity * dt;
    const double x = xs[i] + vx * dt, y = ys[i] + vy * dt;
    nextXs[i] = (float)select(x < 0, -x, select(x > 1, 2 - x, x));
    nextYs[i] = (float)select(y < 0, -y, y);
    nextVxs[i] = (float)select(or(x < 0, x > 1), vx * -bounce, vx);
    nextVys[i] = (float)select(y < 0, vy * -bounce, vy);
  }
}

export void pendulums(PART, Int n, Int steps, Real dt, Real damping, IN(double) lengths, IN(double) releases,
                      OUT(double) angles, OUT(double) speeds) {
  foreach (i = SHARE(n)) {
    const double pull = 9.81d / lengths[i];
    double angle = releases[i], speed = 0;
    for (uniform int step = 0; step < steps; step++) {
      speed -= (pull * sin(angle) + damping * speed) * dt;
      angle += speed * dt;
    }
    angles[i] = angle;
    speeds[i] = speed;
  }
}
