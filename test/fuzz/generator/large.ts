/** Scenarios with enough items to bypass the cache, or to be totalled with no buffer. They are slow, so rare and simple. */
import { WORTH_FUSING } from '../../../dist/dispatch/loops/windows';
import type { Choices } from '../choices';
import { BODY_MARK, braced, scenarioOf } from './source';

const OUTPUT_BYTES = 26 << 20;
const OUTPUTS = [
  ['Float64Array', 8],
  ['Float32Array', 4],
  ['Int32Array', 4],
] as const;

export function largeScenario(draw: Choices, simd: string): string {
  const [type, bytes] = draw.pick(OUTPUTS);
  const channels = draw.pick([2, 4, 1]);
  const stores = Array.from({ length: channels }, (_, k) => {
    return `out[i * ${channels} + ${k}] = ${draw.pick(['a[i]', 'a[i] + 1', 'a[i] * a[i]', 'i', '7'])};`;
  });
  const guard = draw.pick(['', '', 'if (i > 0 && i < n - 1)', 'if (a[i] > 0)']);
  const [params, range, flat] = draw.pick([
    ['i', 'n', ''],
    ['i', '{ start: 3, end: n - 2 }', ''],
    ['y, x', '[h, w]', 'const i = y * w + x;'],
    ['y, x', '[h, { start: 1, end: w - 1 }]', 'const i = y * w + x;'],
  ]);
  const w = draw.pick([1024, 515, 1001]);
  return scenarioOf(simd, [
    `const w = ${w}, h = ${Math.ceil(OUTPUT_BYTES / bytes / channels / w)}, n = w * h;`,
    `const a = array(${type}, n, (k) => (k % 1021) - 300);`,
    `const whole = array(${type}, n * ${channels} + 8, () => 1);`,
    // The shift decides how the stores lie against cache lines.
    `const out = view(${type}, n * ${channels}, whole, ${draw.below(8)});`,
    ...braced(`const body = (${params}) =>`, [BODY_MARK, flat, ...braced(guard, stores)], ';'),
    `await check({ whole }, () => parallelFor(${range}, body, { threads: ${draw.between(1, 3)} }));`,
  ]);
}

export function foldScenario(draw: Choices, simd: string): string {
  const [type] = draw.pick(OUTPUTS);
  const value = draw.pick([
    'a[i]',
    'a[i] * a[i]',
    'a[i + 1] - a[i]',
    'a[i] > 0 ? 1 : -0',
    '1 + a[i] / 1e9',
    'a[i * 2 % n] / 3',
  ]);
  const rest = `body, (a, b) => a ${draw.pick(['+', '+', '*'])} b, ${draw.pick(['0', '1', '-0', '0.1'])}`;
  const options = `{ threads: ${draw.between(1, 3)} }`;
  const call = draw.pick([
    `parallelReduce(n, ${rest}, ${options})`,
    `parallelReduce({ start: 5, end: n }, ${rest}, ${options})`,
    `void parallelScan(n, ${rest}, out, ${options})`,
  ]);
  return scenarioOf(simd, [
    `const n = ${WORTH_FUSING + draw.pick([5, 4096, 4097, 9000])};`,
    `const a = array(${type}, n + ${draw.below(2)}, (k) => ((k % 1021) - 300) / 7);`,
    `const out = array(${draw.pick(OUTPUTS)[0]}, n, () => 1);`,
    ...braced('const body = (i) =>', [BODY_MARK, `return ${value};`], ';'),
    `await check({ out }, () => ${call});`,
  ]);
}
