// Places and terrain.
import type { Kernel } from '../kernel';
import { LIBM_TOLERANCE } from './tolerance';

/** Turns pairs of longitude and latitude into the pixels of a web map. */
export const webMercator: Kernel = (random) => {
  const n = 500_000;
  const worldSize = 256 * 2 ** 12;
  const places = new Float64Array(2 * n);
  for (let i = 0; i < n; i++) {
    places[2 * i] = random.between(-180, 180);
    places[2 * i + 1] = random.between(-85, 85);
  }
  const pixels = new Float64Array(2 * n);
  return {
    inputs: [n, worldSize, places],
    outputs: [pixels],
    // fdlibm's tan takes a division and about 45 other operations, and its log a division and 25.
    needs: () => ({ divisions: 5 * n, doubleOperations: 76 * n, bytes: 32 * n }),
    tolerance: LIBM_TOLERANCE,
    range: n,
    body: (i) => {
      const north = Math.log(Math.tan(Math.PI / 4 + (places[2 * i + 1] * Math.PI) / 360));
      pixels[2 * i] = ((places[2 * i] + 180) / 360) * worldSize;
      pixels[2 * i + 1] = (0.5 - north / (2 * Math.PI)) * worldSize;
    },
  };
};

/** Niemeyer's geohash of each place as a 30-bit integer, found by halving a box. */
export const geohash: Kernel = (random) => {
  const n = 120_000;
  const latitudes = random.fill(new Float64Array(n), -90, 90);
  const longitudes = random.fill(new Float64Array(n), -180, 180);
  const cells = new Int32Array(n);
  return {
    inputs: [n, latitudes, longitudes],
    outputs: [cells],
    // A bit takes a midpoint, a comparison and two choices.
    needs: () => ({ doubleOperations: 5 * 30 * n, integerOperations: 2 * 30 * n }),
    range: n,
    body: (i) => {
      let west = -180;
      let east = 180;
      let south = -90;
      let north = 90;
      let cell = 0;
      for (let level = 0; level < 15; level++) {
        cell <<= 2;
        const meridian = (west + east) / 2;
        if (longitudes[i] >= meridian) {
          cell |= 2;
          west = meridian;
        } else east = meridian;
        const parallel = (south + north) / 2;
        if (latitudes[i] >= parallel) {
          cell |= 1;
          south = parallel;
        } else north = parallel;
      }
      cells[i] = cell;
    },
  };
};

/** Which cells of a terrain can be seen from a mast. Each follows its line of sight until a hill is in the way. */
export const viewshed: Kernel = (random) => {
  const size = 300;
  const mastX = 130;
  const mastY = 170;
  const ground = new Float32Array(size * size);
  for (let y = 0; y < size; y++) {
    for (let x = 0; x < size; x++) {
      const hills = 40 * Math.sin(x / 23) * Math.cos(y / 31) + 15 * Math.sin((x + 2 * y) / 17);
      ground[y * size + x] = 200 + hills + random.between(0, 1);
    }
  }
  const eye = ground[mastY * size + mastX] + 60;
  const visible = new Uint8Array(size * size);
  return {
    inputs: [size, mastX, mastY, eye, ground],
    outputs: [visible],
    needs() {
      // A hidden cell stops about two thirds of the way along.
      let steps = 0;
      visible.forEach((seen, p) => {
        const distance = Math.max(Math.abs((p % size) - mastX), Math.abs(Math.floor(p / size) - mastY));
        steps += seen ? distance : (2 / 3) * distance;
      });
      return { divisions: steps, scatteredLoads: steps, doubleOperations: 12 * steps };
    },
    range: [size, size],
    body: (y, x) => {
      const dx = x - mastX;
      const dy = y - mastY;
      const rise = ground[y * size + x] - eye;
      const steps = Math.max(Math.abs(dx), Math.abs(dy));
      let seen = 1;
      for (let step = 1; step < steps; step++) {
        const t = step / steps;
        if (ground[Math.round(mastY + dy * t) * size + Math.round(mastX + dx * t)] > eye + rise * t) {
          seen = 0;
          break;
        }
      }
      visible[y * size + x] = seen;
    },
  };
};
