/** Plain arithmetic on small integers over long rows, which gets narrow lanes, many lanes, tables in registers and tiles. */
import type { Choices } from '../choices';
import { BODY_MARK, braced, scenarioOf } from './source';

const INPUTS = ['Uint8Array', 'Int8Array', 'Uint8ClampedArray', 'Uint8Array', 'Int16Array'];
const OUTPUTS = ['Uint8ClampedArray', 'Uint8Array', 'Int8Array', 'Int16Array', 'Uint16Array'];
/** Some take a byte to just below 2^15, and some just past it. */
const CONSTANTS = ['1', '2', '3', '9', '16', '127', '128', '129', '255', '(-1)', '(-128)', '32512', '32767', '0'];

const BIT_COUNT = braced('function bitCount(v)', [
  'v -= (v >>> 1) & 0x55555555;',
  'v = (v & 0x33333333) + ((v >>> 2) & 0x33333333);',
  'return Math.imul((v + (v >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;',
]);

function term(draw: Choices, depth: number, leaves: readonly string[]): string {
  if (depth === 0) return draw.pick(leaves);
  const inner = (): string => draw.part('term', () => term(draw, draw.below(depth), leaves));
  const other = (): string => (draw.chance(0.5) ? inner() : draw.pick(CONSTANTS));
  return draw.oneOf(
    [8, () => `(${inner()} ${draw.pick(['+', '-', '+', '*', '&', '|', '^'])} ${other()})`],
    [2, () => `(${inner()} ${draw.pick(['>>', '<<', '>>>'])} ${draw.pick([1, 4, 7, 8, 15, 16, 24])})`],
    [2, () => `Math.${draw.pick(['min', 'max', 'imul'])}(${inner()}, ${other()})`],
    [1, () => `Math.${draw.pick(['min', 'max'])}(${draw.pick(leaves)}, ${draw.pick(leaves)})`],
    [0.2, () => `bitCount(${inner()})`],
    [1, () => `${draw.pick(['Math.abs', '-', '~'])}(${inner()})`],
    [2, () => `${draw.pick(['Math.floor', 'Math.trunc', '~~'])}(${inner()} / ${draw.pick(CONSTANTS)})`],
    [1, () => `(${inner()} < ${other()} ? ${other()} : ${inner()})`],
  );
}

export function pixelScenario(draw: Choices, simd: string): string {
  const loads = ['a[i]', 'a[i + 1]', 'b[i]', 'b[i + 2]', 'b[a[i] & 255]'];
  const rounds = draw.pick(['', '', '3', '20', 'b[i] & 7']);
  const loop = `for (let k = 0; k < (${rounds}); k++) sum += ${term(draw, 2, ['a[i + k]', 'b[i]', 'b[a[i + k] & 15]', 'a[x + k]'])};`;
  const scale = draw.pick(['', '', '', '', ' * 0.5', ' / 3', ' * -1.5']);
  const result = `${term(draw, 3, rounds ? ['sum', ...loads] : loads)}${rounds && ' + sum'}`;
  const stored = scale && draw.chance(0.3) ? `Math.fround((${result})${scale})` : `(${result})${scale}`;
  const isTurned = draw.chance(0.15);
  const target = isTurned ? draw.pick(['x * h + y', '(w - 1 - x) * h + y']) : 'i';
  const store = `${draw.pick(['', '', '', 'if (a[i] > 9) '])}out[${target}] = ${stored};`;
  const [w, h] = isTurned ? [draw.between(64, 90), draw.between(64, 140)] : [draw.between(256, 700), 1];
  const [params, range, first] = isTurned
    ? ['y, x', draw.pick(['[h, w]', '[{ start: 1, end: h }, { start: 2, end: w }]']), 'const i = y * w + x;']
    : ['i', 'n', 'const x = i;'];
  return scenarioOf(simd, [
    `const w = ${w}, h = ${h}, n = w * h;`,
    `const a = array(${draw.pick(INPUTS)}, n + 20, (k) => (k * 7) & 255);`,
    `const b = array(${draw.pick(INPUTS)}, n + 20, (k) => [255, 0, 128, 127, k & 255][k % 5]);`,
    `const out = array(${draw.pick(OUTPUTS)}, n, () => 1);`,
    ...(store.concat(rounds && loop).includes('bitCount') ? BIT_COUNT : []),
    ...braced(`const body = (${params}) =>`, [BODY_MARK, first, ...(rounds ? ['let sum = 0;', loop] : []), store], ';'),
    `await check({ out }, () => parallelFor(${range}, body, { threads: ${draw.between(1, 3)} }));`,
  ]);
}
