// State that the items of a parallelFor share: counters, extremes, flags, histograms and scatters.
import { describe, expect, it } from 'vitest';
import type { Api } from '../dist/testing';
import { compiled, parallel } from './support/check';
import { makeData } from './support/data';

const N = 5003;
const THREADS = { threads: 3 };
/** Five items need more bits than compiled code has. */
const SOMETIMES_TOO_WIDE = 'Number(longs[i] ** BigInt(i % 1000 === 77 ? 9 : 1) % 7n)';

/** Runs `body` over the captured variables `s` and `t`, as `start` sets them. */
function updating(start: string, body: string) {
  const run = new Function(
    'parallelFor',
    '{ n, a, ints, bytes, longs, picks, out }',
    `let s, t; ${start}; parallelFor(n, (i) => { ${body} }); return { s, t, out };`,
  );
  return ({ parallelFor }: Api) => run(parallelFor, makeData(N));
}

/** Each line is a start and a body, with an arrow between them. */
const cases = (text: string) =>
  text
    .trim()
    .split(/\s*\n\s*/)
    .map((line) => line.split(/ +-> +/));

function expectParallel(start: string, body: string, note: RegExp): void {
  const { plan } = parallel(updating(start, body), THREADS);
  expect(plan.notes.join()).toMatch(note);
  expect(plan.threads).toBe(THREADS.threads);
}

function expectInOrder(start: string, body: string): void {
  expect(compiled(updating(start, body), THREADS).plan).toMatchObject({ parallel: false, bailed: 0 });
}

describe('a captured variable', () => {
  it.each(
    cases(`
      s = 7                 -> if (a[i] > 0) s++
      s = 0                 -> s -= ints[i]
      s = 0                 -> for (let k = 0; k < bytes[i]; k++) s += k
      s = 1                 -> s = (s + ints[i]) >>> 0
      s = 3                 -> s = Math.imul(s, ints[i] | 1)
      s = -1; t = 0         -> s &= ints[i] | 0x1234; t ^= ints[i]
      s = { n: 0, top: 0 }  -> s.n++; s.top = Math.max(s.top, a[i])
      s = 9; t = -9         -> if (a[i] < s) s = a[i]; if (a[i] > t) t = a[i]
      s = NaN               -> if (a[i] > s) s = a[i]
      s = 0                 -> s = s < ints[i] ? s : ints[i]
      s = 0                 -> s = Math.min(s, Math.sqrt(a[i] + 3.99))
      s = -1; t = -1        -> const zero = a[i] * 0; if (zero > s) s = zero; if (zero >= t) t = zero
      s = false             -> s ||= a[i] > 3.99
      s = true              -> s = s && a[i] < 3.99
      s = true              -> s = s && a[i] < 4
      s = -(2n ** 100n)     -> s += longs[i]
      s = 0n; t = -1n       -> s ^= longs[i]; t &= longs[i] | 0xff00n
      s = 5n                -> s = BigInt.asUintN(64, s + longs[i])
    `),
  )('is a reduction: %s; %s', (start, body) => expectParallel(start, body, /is a reduction/));

  it.each(
    cases(`
      s = false  -> if (a[i] > 3.99) s = true
      s = -1     -> if (a[i] > 3.9) s = i
    `),
  )('keeps its last value: %s; %s', (start, body) => expectParallel(start, body, /private to each/));

  it.each(
    cases(`
      s = 0              -> s += a[i]
      s = 0.1            -> s++
      s = 2 ** 53 - 100  -> s++
      s = -0             -> if (a[i] > 4) s++
      s = 2 ** 40 + 3    -> if (a[i] > 4) s ^= ints[i]
      s = 0              -> out[i] = s++
      s = 0              -> s = bytes[i] - s
      s = -1             -> if (s < 0 && a[i] > 3.9) s = i
      s = 0              -> const root = Math.sqrt(a[i]); s = s > root ? s : root
      s = false          -> s = s !== a[i] > 0
      s = -1n            -> if (a[i] > 4) s = BigInt.asUintN(64, s + longs[i])
      s = 2n ** 126n     -> s += longs[i]
    `),
  )('keeps the order, and so the bits, of the loop: %s; %s', expectInOrder);

  it('is checked again on each call', () => {
    const { result, plans } = compiled(({ parallelFor }) => {
      const { a } = makeData(N);
      let best: number | undefined;
      return [0, undefined, 1].map((start) => {
        best = start;
        parallelFor(N, (i) => {
          if (a[i] > best!) best = a[i];
        });
        return best;
      });
    });
    expect([result[1], plans[0].parallel, plans[2].parallel]).toEqual([undefined, true, true]);
  });

  it('has its value from the loop in the error of an item', () => {
    const scenario = updating('s = 0', 's++; if (i === 4000) throw new Error(`after ${s}`)');
    expect(() => compiled(scenario, THREADS)).toThrow(/^after 4001$/);
  });
});

describe('a histogram', () => {
  it.each(
    cases(`
      s = new Int32Array(256).fill(9)     -> s[bytes[i]]++
      s = new Uint32Array(200)            -> s[bytes[i]]--
      s = new Uint8Array(16)              -> s[bytes[i] & 15] += ints[i]
      s = new Float64Array(16)            -> s[Math.floor(a[i] * 4)] += ints[i]
      s = new BigInt64Array(256)          -> s[bytes[i]] += longs[i]
      s = new Float32Array(16)            -> const k = bytes[i] & 15; s[k] = Math.min(s[k], a[i])
      s = new Int32Array(16)              -> s[bytes[i] & 15]++; s[i & 15] -= 2
      s = new Array(256).fill(0)          -> s[bytes[i]]++
      s = [0, 1].map(() => new Int32Array(16))  -> s[i & 1][bytes[i] & 15]++
      s = Array.from({ length: 16 }, () => ({ count: 0 }))  -> s[bytes[i] & 15].count++
    `),
  )('has private copies: %s; %s', (start, body) => expectParallel(start, body, /private copies/));

  it.each(
    cases(`
      s = new Int32Array(1e5)   -> s[ints[i] & 0x1ffff]++
      s = new Uint8Array(1e5)   -> s[picks[i] >> 4] -= bytes[i]
      s = new Int32Array(1e5)   -> s[picks[i] >> 5] |= 1 << picks[i]
      s = new Uint16Array(1e5)  -> const k = picks[i]; s[k] = Math.max(s[k], ints[i] & 0xffff)
    `),
  )('is updated atomically: %s; %s', (start, body) => expectParallel(start, body, /atomically/));

  it.each(
    cases(`
      s = new Float64Array(16)          -> s[bytes[i] & 15] += a[i]
      s = new Float64Array(16).fill(.1) -> s[bytes[i] & 15]++
      s = new Float32Array(16)          -> s[bytes[i] & 15] += ints[i]
      s = new Uint8ClampedArray(16)     -> s[bytes[i] & 15] += ints[i] >> 24
      s = new Int32Array(16)            -> s[bytes[i] & 15] += a[i]
      s = new Int32Array(16)            -> out[i] = s[bytes[i] & 15]++
      s = new Uint32Array(16)           -> const k = bytes[i] & 15; s[k] = Math.max(s[k] | 0, ints[i] >>> 0)
      s = new Int32Array(256); t = s.subarray(5)  -> s[bytes[i]]++; t[i & 127] ^= i
    `),
  )('keeps its order: %s; %s', expectInOrder);
});

it.each(
  cases(`
    s = 0                       -> s++
    s = 0n                      -> s += longs[i]
    s = 0                       -> if (i < 4078) s = i
    s = new Int32Array(1e5)     -> s[picks[i]]++
    s = new Array(256).fill(0)  -> s[bytes[i]]++
  `),
)('an item that V8 finishes counts once: %s; %s', (start, body) => {
  const { plan } = compiled(updating(start, `${body}; out[i] = ${SOMETIMES_TOO_WIDE}`), THREADS);
  expect(plan).toMatchObject({ parallel: true, bailed: 5 });
});

describe('a scatter', () => {
  const SHUFFLED = 't = picks.map((_, i) => (7 * i) % n)';

  it.each(['out[t[i]] = a[i]', 'out[t[n - 1 - i]] += a[i]'])('runs in parallel with distinct targets: %s', (body) =>
    expectParallel(SHUFFLED, body, /checked to be distinct/),
  );

  it.each([
    ['t = picks', 'out[t[i]] = a[i]'],
    [SHUFFLED, 'out[t[i] >> 1] = a[i]'],
    [SHUFFLED, 'out[t[i]] = out[i] + 1'],
  ])('ends as the loop leaves it: %s; %s', expectInOrder);

  it('notices a duplicate that a later call brings', () => {
    const { plans } = compiled(({ parallelFor }) => {
      const { a, picks, out } = makeData(N);
      const targets = picks.map((_, i) => N - 1 - i);
      const scatter = () => parallelFor(N, (i) => (out[targets[i]] = a[i]));
      scatter();
      targets[N - 1] = targets[0];
      scatter();
      return out;
    }, THREADS);
    expect(plans.map((plan) => plan.parallel)).toEqual([true, false]);
  });
});
