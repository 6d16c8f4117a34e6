// Kernels whose items are independent. Between them they use every statement, and every way for lanes to part.
import type { Kernel } from './check';

export const STATEMENTS: Record<string, Kernel> = {
  'if and else':
    ({ a, b, out }) =>
    (i) => {
      if (a[i] > 2) out[i] = b[i];
      else if (a[i] < -2) b[i] = 0;
      else if (b[i] > 0) out[i] = -0;
    },
  'early return':
    ({ a, ints, out }) =>
    (i) => {
      if (a[i] < 0) return;
      out[i] = Math.sqrt(a[i]);
      if (ints[i] & 1) return 'ignored';
      ints[i] >>= 1;
    },
  'switch, with fall-through and a default in the middle':
    ({ bytes, out }) =>
    (i) => {
      let x = 0;
      switch (bytes[i] % 7) {
        // @ts-expect-error -- it falls through on purpose
        case 0:
          x += 1;
        case 1:
          x += 10;
          break;
        // @ts-expect-error -- it falls through on purpose
        default:
          x += 100;
        case 4:
          x += 0.5;
          break;
        case bytes[i] >> 5:
          return;
      }
      out[i] = x;
    },
  'a counted loop of uneven length':
    ({ a, bytes, out }) =>
    (i) => {
      let sum = 0;
      for (let k = bytes[i] & 31; k >= 0; k -= 2) sum += a[k] * a[i];
      out[i] = sum;
    },
  'while, leaving at different times':
    ({ a, b, ints }) =>
    (i) => {
      let x = 0;
      let y = 0;
      let steps = 0;
      while (steps < 50 && x * x + y * y <= 4) {
        const next = x * x - y * y + a[i] / 3;
        y = 2 * x * y + b[i] / 3;
        x = next;
        steps++;
      }
      ints[i] = steps;
    },
  'do-while with continue':
    ({ ints, bytes }) =>
    (i) => {
      let x = ints[i];
      let count = 0;
      do {
        if (x & 1) continue;
        count++;
      } while ((x >>>= 1));
      bytes[i] = count;
    },
  'an endless for with break':
    ({ bytes, out }) =>
    (i) => {
      let x = bytes[i] + 1;
      let peak = 0;
      for (;;) {
        peak = Math.max(peak, x);
        if (x === 1) break;
        x = x % 2 ? 3 * x + 1 : x / 2;
      }
      out[i] = peak;
    },
  'labelled break and continue':
    ({ bytes, out }) =>
    (i) => {
      let sum = 0;
      rows: for (let y = 0; y < 12; y++) {
        for (let x = 0; x < 12; x++) {
          if (x > y + (i & 3)) continue rows;
          if (x * y > bytes[i]) break rows;
          if (sum === 77) return;
          sum += x;
        }
        sum++;
      }
      found: {
        if (sum & 1) break found;
        sum = -sum;
      }
      out[i] = sum;
    },
  'var, hoisting and shadowing':
    ({ a, out }) =>
    (i) => {
      if (a[i] > 0) var x: number | undefined = a[i];
      for (var k = 0; k < i % 5; k++) {
        const i = k * 2;
        x = (x ?? 1) + i;
      }
      out[i] = x! + k;
    },
  'an integer that outgrows int32 and then 2^53':
    ({ bytes, out }) =>
    (i) => {
      let x = i;
      for (let k = 0; k < (bytes[i] & 15); k++) x = x * 31 + 7;
      out[i] = x;
    },
  'side effects in order':
    ({ a, ints, out }) =>
    (i) => {
      let k = i;
      out[k++] = k + (a[i] > 0 && ints[i]++ > 0 ? (k *= 2) : k--) + k;
    },
  'function expressions, declarations and defaults': ({ a, b, out }) => {
    function clamp(x: number, low = -1, high = -low) {
      if (x < low) return low;
      return x > high ? high : x;
    }
    return function (i) {
      const scaled = (x: number) => x * twice(b[i]);
      out[i] = scaled(clamp(a[i])) + clamp(b[i], -2);
      function twice(x: number) {
        return x + x;
      }
    };
  },
  'a helper that returns from inside a loop': ({ bytes, ints }) => {
    const find = (array: Uint8Array, value: number) => {
      for (let k = 0; k < array.length; k++) if (array[k] === value) return k;
      return -1;
    };
    return (i) => (ints[i] = find(bytes, i & 511));
  },
};

export const ACCESSES: Record<string, Kernel> = {
  'in place':
    ({ a, floats }) =>
    (i) =>
      (floats[i] += a[i] * 0.1),
  'a stencil that reads out of range':
    ({ a, out }) =>
    (i) =>
      (out[i] = (a[i - 1] ?? 0) + a[i] + a[i + 1]),
  'gathers of bytes and doubles':
    ({ a, bytes, picks, out }) =>
    (i) =>
      (out[i] = a[picks[i]] + bytes[picks[i] + 3]),
  'masked stores of bytes':
    ({ a, bytes }) =>
    (i) =>
      a[i] > 0 && bytes[i]++,
  'three channels of four':
    ({ pixels }) =>
    (i) => {
      const grey = 0.3 * pixels[4 * i] + 0.6 * pixels[4 * i + 1] + 0.2 * pixels[4 * i + 2];
      pixels[4 * i] = pixels[4 * i + 1] = pixels[4 * i + 2] = grey;
    },
  'backwards, with division':
    ({ n, ints, bytes, out }) =>
    (i) =>
      (out[n - 1 - i] = ints[i] % bytes[i]),
  'BigInt arithmetic':
    ({ longs }) =>
    (i) =>
      (longs[i] = (longs[i] * 6364136223846793005n) ^ (longs[i] % 1000n)),
};
