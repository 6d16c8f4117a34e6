// Strings that are known only at run time: their operators and their methods.
import { describe, expect, it } from 'vitest';
import { compiled, errorOfLoop, parallel } from './support/check';
import { pairs } from './support/data';

// prettier-ignore
const TEXTS = [
  '', 'a', 'ab', 'abab', 'ba', 'Hello, World', '@AZ[`az{', ' \t pad \n', '\u00a0\ufeff\u2003x\u180e\u2028', '   ', '12',
  '\u{1f600}!', '\ud83d', '\ude00\ud83dx', 'straße', 'İ', '\0',
];
/** With a long string first, a column holds only text. Otherwise its first few strings are constants. */
const LONG_TEXTS = ['long enough, at over thirty-two units', ...TEXTS];
const POSITIONS = [0, -0, 1, 2, 3, 11, 12, 40, -1, -3, -40, 1.9, -0.5, NaN, Infinity, -Infinity, undefined, null, true];

/** Keeps what `use` gives for each pair of values. */
function overPairs<A, B>(left: A[], right: B[], use: (a: A, b: B, i: number) => unknown, check = parallel) {
  return check(({ parallelFor }) => {
    const [first, second] = pairs<unknown>(left, right) as [A[], B[]];
    const out = new Array(first.length).fill(0);
    parallelFor(out.length, (i) => (out[i] = use(first[i], second[i], i)));
    return out;
  });
}

describe('operators', () => {
  it.each<[string, (a: string, b: string, i: number) => unknown]>([
    ['length and indexing', (a, b) => a[b.length - 1]],
    ['comparison', (a, b) => +(a < b) + 2 * +(a >= b) + 4 * +(a === b) + 8 * +(a !== 'ab') + (a ? 16 : 0)],
    ['concatenation', (a, b, i) => a + i + b + null + (i > 9)],
    ['templates', (a, b, i) => `<${a}|${-i}|${BigInt(i) << 40n}|${b[1]}>`],
    [
      'switch',
      (a, b) => {
        switch (a) {
          case 'ab':
          case '':
            return 1;
          case b:
            return 2;
          default:
            return 3;
        }
      },
    ],
    [
      'growing in a loop',
      (a, b) => {
        let text = '';
        for (let k = 0; k < a.length; k++) text += k % 2 ? a[k] : b;
        return text;
      },
    ],
    [
      'a constant that grows in a loop',
      (a) => {
        let text = '';
        while (text.length < a.length) text += '-';
        return text;
      },
    ],
    ['concat', (a, b, i) => a.concat(b, i as never, undefined as never) + b.concat()],
  ])('%s', (_, use) => void overPairs(TEXTS, TEXTS, use));
});

describe('methods that take a position', () => {
  it.each<[string, (text: string, k: number) => unknown]>([
    ['charCodeAt', (text, k) => text.charCodeAt(k)],
    ['codePointAt', (text, k) => text.codePointAt(k)],
    ['charAt and at', (text, k) => `${text.charAt(k)}|${text.at(k)}`],
    ['slice', (text, k) => `${text.slice(k)}|${text.slice(1, k)}|${text.slice(k, -1)}`],
    ['substring', (text, k) => `${text.substring(k)}|${text.substring(2, k)}`],
    ['indexOf', (text, k) => `${text.indexOf('ab', k)} ${text.indexOf('', k)} ${text.includes('l', k)}`],
    ['lastIndexOf', (text, k) => `${text.lastIndexOf('ab', k)} ${text.lastIndexOf('', k)}`],
    ['startsWith and endsWith', (text, k) => `${text.startsWith('b', k)} ${text.endsWith('ab', k)}`],
    ['padding', (text, k) => (k === Infinity ? text.padEnd(k, '') : text.padStart(k, 'xyz') + text.padEnd(k))],
    ['repeat', (text, k) => (k <= -1 || k === Infinity ? '' : text.repeat(k))],
    ['fromCharCode', (text, k) => String.fromCharCode(k, 65601 + text.length) + String.fromCharCode()],
  ])('%s', (_, use) => void overPairs(LONG_TEXTS, POSITIONS as number[], use));
});

describe('other methods', () => {
  it('searches for any text, and for a number', () => {
    overPairs(LONG_TEXTS, LONG_TEXTS, (a, b) =>
      [a.indexOf(b), a.lastIndexOf(b), a.startsWith(b), a.endsWith(b), a.indexOf(2 as never)].join(),
    );
  });

  it('trims either end', () =>
    void overPairs(LONG_TEXTS, LONG_TEXTS, (a, b) => `${a.trim()}|${b.trimStart()}|${b.trimEnd()}|`));

  it('trims just the units that V8 does', () => {
    parallel(({ parallelFor }) => {
      const kept = new Uint8Array(2 ** 16);
      parallelFor(kept.length, (unit) => (kept[unit] = String.fromCharCode(unit).trim().length));
      return kept;
    });
  });

  it('changes the case of ASCII, and leaves other text to V8', () => {
    const { plan } = overPairs(TEXTS, [0, 1], (text, up) => (up ? text.toUpperCase() : text.toLowerCase()), compiled);
    expect(plan.bailed).toBe(2 * TEXTS.filter((text) => Buffer.byteLength(text) > text.length).length);
  });

  it('leaves a very long string to V8', () => {
    const { plan } = overPairs(TEXTS, [1, 5000], (text, count) => text.repeat(count), compiled);
    expect(plan.bailed).toBe(TEXTS.length - 1);
  });

  it.each([-1, Infinity, 2 ** 40])("throws V8's error for repeating %d times", (count) => {
    const { result } = compiled(({ parallelFor }) => {
      const out = new Float64Array(99);
      return errorOfLoop(() => parallelFor(99, (i) => (out[i] = 'ab'.repeat(i === 50 ? count : i).length)));
    });
    expect(result).toBeInstanceOf(RangeError);
  });
});
