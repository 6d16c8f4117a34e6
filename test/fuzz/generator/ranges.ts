/** The ways to cover `h` rows of `w` items. Each defines `i`, `x` and `y` for the body. */
import type { Choices } from '../choices';
import { braced } from './source';

export interface Form {
  readonly params: string;
  readonly range: string;
  wrap(body: string[]): string[];
  /** Values for `w` and `h` in one call. */
  size(): readonly [w: number, h: number];
}

/** Around the vector widths, and the lengths from which rows are worth reshaping and collapsing. */
const SHORT = [1, 0, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31];
const MEDIUM = [32, 33, 40, 47, 48, 63];
const LONG = [64, 65, 70, 96, 127, 128, 129];
const BLOCKS = [4096, 4097, 8200, 4095];
const FAR_STARTS = ['2147483630', '-2147483660', '4294967280', '9007199254700000', '-20', '1000'];

/** An extent over `count`, or over a part of it. */
function extent(draw: Choices, count: string): string {
  return draw.oneOf(
    [4, () => count],
    [1, () => `{ start: ${draw.pick(['1', '0', '3', '-2', 'd'])}, end: ${count}${draw.pick(['', ' - 1', ' + 1'])} }`],
  );
}

function lengths(draw: Choices, short: number, medium: number, long: number): number {
  return draw.pick(draw.oneOf([short, () => SHORT], [medium, () => MEDIUM], [long, () => LONG]));
}

const preceded =
  (...lines: string[]) =>
  (body: string[]): string[] => [...lines, ...body];

/** The indices from 0 up to `n`. The longest span the blocks in which reductions and filters work. */
export function countedForm(draw: Choices, params: string): Form {
  const length = (): number =>
    draw.oneOf([44, () => lengths(draw, 3, 3, 4)], [5, () => draw.between(200, 700)], [1, () => draw.pick(BLOCKS)]);
  return { params, range: 'n', wrap: preceded('const x = i, y = 0;'), size: () => [length(), 1] };
}

function flat(draw: Choices): Form {
  const counted = countedForm(draw, 'i');
  if (!draw.chance(0.1)) return { ...counted, range: extent(draw, 'n') };
  const start = draw.pick(FAR_STARTS);
  const wrap = preceded(`const i = far - ${start}, x = i, y = ${draw.pick(['0', 'far'])};`);
  return { ...counted, params: 'far', range: `{ start: ${start}, end: ${start} + n }`, wrap };
}

function flatRows(draw: Choices): Form {
  const [x, y, width] = draw.pick<readonly [string, string, number?]>([
    ['i % w', 'Math.floor(i / w)'],
    ['i % w', '(i / w) | 0'],
    ['i % w', '(i - x) / w'],
    ['i - Math.trunc(i / w) * w', 'Math.trunc(i / w)'],
    ['i & 63', 'i >> 6', 64],
    ['i % 70', 'Math.floor(i / 70)', 70],
  ]);
  return {
    params: 'i',
    range: draw.chance(0.15) ? draw.pick(['n - 1', 'n + d', '{ start: 1, end: n }']) : 'n',
    wrap: preceded(`const x = ${x}, y = ${y};`),
    size: () => [width ?? lengths(draw, 1, 1, 8), draw.between(1, 5)],
  };
}

function grid(draw: Choices): Form {
  return {
    params: 'y, x',
    range: `[${extent(draw, 'h')}, ${extent(draw, 'w')}]`,
    wrap: preceded('const i = y * w + x;'),
    size: () => [lengths(draw, 3, 4, 2), draw.pick([1, 2, 3, 5, 9, 17])],
  };
}

function volume(draw: Choices): Form {
  return {
    params: 'z, row, x',
    range: `[${extent(draw, 'h / 3')}, ${extent(draw, '3')}, ${extent(draw, 'w')}]`,
    wrap: preceded('const y = z * 3 + row, i = y * w + x;'),
    size: () => [lengths(draw, 4, 4, 1), 3 * draw.between(1, 3)],
  };
}

/** An item is a whole row. */
function rowLoop(draw: Choices): Form {
  const head = draw.pick([
    'let x = 0; x < w; x++',
    'let x = 1; x < w - 1; x++',
    'let x = 0; x <= w - 1; x += 1',
    'let x = d; x < w; x += 2',
    'let x = 0; x < w + d; x++',
    'let x = w - 1; x >= 0; x--',
  ]);
  const carries = draw.chance(0.15);
  return {
    params: 'y',
    range: extent(draw, 'h'),
    wrap: (body) =>
      carries
        ? braced('for (let x = 0, i = y * w; x < w; x++, i++)', body)
        : ['const row = y * w;', ...braced(`for (${head})`, ['const i = row + x;', ...body])],
    size: () => [lengths(draw, 1, 5, 3), draw.pick([1, 2, 3, 5, 9, 17])],
  };
}

export function anyForm(draw: Choices, mayLoop: boolean): Form {
  return draw.oneOf(
    [8, () => flat(draw)],
    [3, () => flatRows(draw)],
    [3, () => grid(draw)],
    [1, () => volume(draw)],
    [mayLoop && 4, () => rowLoop(draw)],
  );
}
