#include "../runners/twin.isph"

export void webMercator(PART, Int n, Real worldSize, IN(double) places, OUT(double) pixels) {
  Real pi = 3.141592653589793d;
  foreach (i = SHARE(n)) {
    const double north = log(tan(pi / 4 + places[2 * i + 1] * pi / 360));
    pixels[2 * i] = (places[2 * i] + 180) / 360 * worldSize;
    pixels[2 * i + 1] = (0.5d - north / (2 * pi)) * worldSize;
  }
}

export void geohash(PART, Int n, IN(double) latitudes, IN(double) longitudes, OUT(int32) cells) {
  foreach (i = SHARE(n)) {
    const double latitude = latitudes[i], longitude = longitudes[i];
    double west = -180, east = 180, south = -90, north = 90;
    int cell = 0;
    for (uniform int level = 0; level < 15; level++) {
      const double meridian = (west + east) * 0.5d, parallel = (south + north) * 0.5d;
      const bool isEast = longitude >= meridian, isNorth = latitude >= parallel;
      cell = cell << 2 | (isEast ? 2 : 0) | (isNorth ? 1 : 0);
      west = select(isEast, meridian, west);
      east = select(isEast, east, meridian);
      south = select(isNorth, parallel, south);
      north = select(isNorth, north, parallel);
    }
    cells[i] = cell;
  }
}

export void viewshed(PART, Int size, Int mastX, Int mastY, Real eye, IN(float) ground, OUT(uint8) visible) {
  FOR_SHARE(y, size) {
    Int dy = y - mastY;
    foreach (x = 0 ... size) {
      const int dx = x - mastX;
      const int steps = max(abs(dx), abs(dy));
      const double rise = ground[y * size + x] - eye;
      int step = 1;
      for (; step < steps; step++) {
        const double t = (double)step / steps;
        const int row = (int)(mastY + dy * t + 0.5d), column = (int)(mastX + dx * t + 0.5d);
        if (ground[row * size + column] > eye + rise * t) break;
      }
      visible[y * size + x] = step >= steps ? 1 : 0;
    }
  }
}
