// Most of the time goes on the functions of Math, or on random numbers.
import { parallelReduce, random as draw } from 'abreast';
import { pooledSum, type Kernel } from '../kernel';
import { LIBM_TOLERANCE } from './tolerance';

/** Abramowitz and Stegun, formula 26.2.17. */
function normalDistribution(x: number): number {
  const t = 1 / (1 + 0.2316419 * Math.abs(x));
  const series = t * (0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
  const tail = 0.3989422804014327 * Math.exp(-0.5 * x * x) * series;
  return x < 0 ? tail : 1 - tail;
}

/** The prices of European options. */
export const blackScholes: Kernel = (random) => {
  const n = 1_000_000;
  const rate = 0.02;
  const volatility = 0.3;
  const spot = random.fill(new Float64Array(n), 5, 30);
  const strike = random.fill(new Float64Array(n), 1, 100);
  const years = random.fill(new Float64Array(n), 0.25, 10);
  const call = new Float64Array(n);
  const put = new Float64Array(n);
  return {
    inputs: [n, rate, volatility, spot, strike, years],
    outputs: [call, put],
    // fdlibm's exp and log each take a division and about 25 other operations.
    needs: () => ({ divisions: 8 * n, roots: n, doubleOperations: 140 * n }),
    tolerance: LIBM_TOLERANCE,
    range: n,
    body: (i) => {
      const spread = volatility * Math.sqrt(years[i]);
      const d1 = (Math.log(spot[i] / strike[i]) + (rate + 0.5 * volatility * volatility) * years[i]) / spread;
      const discounted = strike[i] * Math.exp(-rate * years[i]);
      const price = spot[i] * normalDistribution(d1) - discounted * normalDistribution(d1 - spread);
      call[i] = price;
      put[i] = price - spot[i] + discounted;
    },
  };
};

/** The distance from one place to each of many, in kilometres. */
export const haversine: Kernel = (random) => {
  const n = 1_000_000;
  const fromLatitude = 51.5;
  const fromLongitude = -0.13;
  const latitude = random.fill(new Float64Array(n), -90, 90);
  const longitude = random.fill(new Float64Array(n), -180, 180);
  const distance = new Float64Array(n);
  return {
    inputs: [n, fromLatitude, fromLongitude, latitude, longitude],
    outputs: [distance],
    // A sine or cosine takes about 35 operations, and the arcsine 45.
    needs: () => ({ divisions: 2 * n, roots: 2 * n, doubleOperations: 165 * n }),
    tolerance: LIBM_TOLERANCE,
    range: n,
    body: (i) => {
      const radians = Math.PI / 180;
      const north = Math.sin(((latitude[i] - fromLatitude) * radians) / 2);
      const east = Math.sin(((longitude[i] - fromLongitude) * radians) / 2);
      const h = north * north + Math.cos(fromLatitude * radians) * Math.cos(latitude[i] * radians) * east * east;
      distance[i] = 2 * 6371 * Math.asin(Math.sqrt(h));
    },
  };
};

/** Of each row of a matrix. */
export const softmax: Kernel = (random) => {
  const rows = 2000;
  const columns = 1000;
  const scores = random.fill(new Float64Array(rows * columns), -10, 10);
  const shares = new Float64Array(rows * columns);
  return {
    inputs: [rows, columns, scores],
    outputs: [shares],
    // fdlibm's exp takes a division and about 25 other operations.
    needs: () => ({ divisions: 2 * scores.length, doubleOperations: 28 * scores.length, bytes: 16 * scores.length }),
    tolerance: LIBM_TOLERANCE,
    range: rows,
    body: (row) => {
      const start = row * columns;
      let highest = -Infinity;
      for (let k = 0; k < columns; k++) highest = Math.max(highest, scores[start + k]);
      let total = 0;
      for (let k = 0; k < columns; k++) {
        const weight = Math.exp(scores[start + k] - highest);
        shares[start + k] = weight;
        total += weight;
      }
      for (let k = 0; k < columns; k++) shares[start + k] /= total;
    },
  };
};

/** Estimates pi from random points in a square. C++ has the same generator, so it draws the same points. */
export const monteCarlo: Kernel = () => {
  const n = 2_000_000;
  const seed = 42;
  const hit = (i: number) => {
    const x = draw(seed, i, 0);
    const y = draw(seed, i, 1);
    return x * x + y * y < 1 ? 1 : 0;
  };
  return {
    inputs: [n, seed],
    outputs: [],
    // A draw takes twenty rounds of three operations, and twelve additions of keys.
    needs: () => ({ integerOperations: 2 * 72 * n }),
    plain() {
      let hits = 0;
      for (let i = 0; i < n; i++) hits += hit(i);
      return (4 * hits) / n;
    },
    parallel: () => (4 * parallelReduce(n, hit, (a: number, b) => a + b, 0)) / n,
    pooled: pooledSum(
      n,
      (begin, end) => {
        let hits = 0;
        for (let i = begin; i < end; i++) hits += hit(i);
        return hits;
      },
      (hits) => (4 * hits) / n,
    ),
  };
};
