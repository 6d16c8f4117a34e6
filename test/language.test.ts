// Keeps the table in docs/language.md true.
import { readFileSync } from 'node:fs';
import { compileFunction } from 'node:vm';
import { expect, test } from 'vitest';
import { agree } from './support/check';

const rows = readFileSync(new URL('../docs/language.md', import.meta.url), 'utf8')
  .split('\n')
  .map((line) => /^\| (.+?) +\|.*\| `(.+)` +\| (In \w+) +\|$/.exec(line)?.slice(1))
  .filter(Boolean);

const scenarioFor = (example) => `
  const n = 1003;
  const from = (Type, of, length = n) => Type.from({ length }, (_, i) => of(i));
  class Point {
    constructor(x, y) { this.x = x; this.y = y; }
    get length() { return Math.hypot(this.x, this.y); }
  }
  const gcd = (p, q) => (q ? gcd(q, p % q) : p);
  const a = from(Float64Array, Math.tan), out = new Float64Array(n), ints = from(Int32Array, (i) => i * i);
  const bytes = new Uint8Array(4 * n), view = new DataView(bytes.buffer), bins = new Uint32Array(16);
  const starts = Int32Array.from({ length: n + 1 }, (_, i) => i - (i % 4)), channels = Int32Array.of(2, 1, 0);
  const order = from(Int32Array, (i) => (7 * i) % n), list = from(Array, Math.sqrt, 20);
  const points = from(Array, (i) => new Point(i, 1)), made = new Array(n), kept = [];
  const config = { gain: 2 }, proxy = new Proxy(config, {}), text = 'the quick brown fox';
  const prices = new Map([[3, 1.5], [900, 2.5]]);
  let count = 0, most = -Infinity, sum = 0, t = 0;
  api.parallelFor(n, (i) => { ${example} });
  const plain = (value) => JSON.stringify(value);
  return { a, out, bytes, bins, points: plain(points), made: plain(made), kept, count, most, sum, t };`;

test('the table is found', () => expect(rows.length).toBeGreaterThan(20));

test.each(rows)('%s: %s runs as it says', (_, example, runs) => {
  const { plan } = agree(compileFunction(scenarioFor(example), ['api']));
  expect(plan.engine === 'js' ? 'In V8' : plan.parallel ? 'In parallel' : 'In order', String(plan)).toBe(runs);
  expect(plan.bailed).toBeLessThan(2);
});
