/** Items that walk along rows, gather and scatter neighbours, look up small tables, or share loads with other rows. */
import type { Choices } from '../choices';
import { BODY_MARK, braced, scenarioOf } from './source';

const TYPES = [
  ...['Float64Array', 'Float32Array', 'Int32Array', 'Uint8Array', 'Int16Array', 'Int8Array', 'Uint16Array'],
  ...['Uint32Array', 'Uint8ClampedArray'],
];
/** Each item owns this many elements of `out`. */
const ROOM = 24;

interface Form {
  readonly params: string;
  readonly range: string;
  readonly lines: readonly string[];
  /** No item touches what another writes, whatever the data, unless two arrays overlap. */
  readonly isIndependent: boolean;
}

const maybe = (draw: Choices, chance: number, line: string): string[] => (draw.chance(chance) ? [line] : []);

function accumulation(draw: Choices, leaves: readonly string[]): string {
  const [x, y] = [draw.pick(leaves), draw.pick(leaves)];
  return draw.pick([
    `sum += ${x};`,
    `sum += ${x} * ${y};`,
    `sum = (sum * 31 + ${x}) | 0;`,
    `sum = Math.max(sum, ${x});`,
    `if (${x} > ${y}) sum++;`,
    `sum = table[(sum ^ ${x}) & 15] + 1;`,
    `sum = ${x} === undefined ? sum - 1 : sum ^ ${y};`,
  ]);
}

function walk(draw: Choices): Form {
  const [first, end] = draw.pick([
    ['0', 'm'],
    ['0', '(list[i] & 31) % 25'],
    ['i * m', '(i + 1) * m'],
    ['starts[i]', 'starts[i + 1]'],
    ['starts[i]', 'starts[i + 2]'],
    ['list[i]', 'list[i] + 11'],
    ['2147483647 - m', '2147483647'],
    ['-3', 'm - 3'],
  ]);
  const along = `(k - (${first}))`;
  const from = first === '0' ? draw.pick(['i * m + k', 'list[i] + k', 'i * m + m - 1 - k', 'i * 17 + k']) : 'k';
  const own = `out[i * ${ROOM} + ${draw.pick([along, along, `${ROOM - 1} - ${along}`])}]`;
  const leaves = [
    `a[${from}]`,
    `a[${from}]`,
    `a[${from} + 1]`,
    `b[${from} - 2]`,
    `text.charCodeAt(${from})`,
    'b[i]',
    'b[list[i]]',
  ];
  const round = [
    accumulation(draw, leaves),
    ...maybe(draw, 0.2, `if (${draw.pick(leaves)} > 90) ${draw.pick(['break', 'continue', 'return'])};`),
    ...maybe(draw, 0.05, `if (sum === 77) throw new Error('item ' + i);`),
    ...maybe(draw, 0.5, `${own} ${draw.pick(['=', '=', '+='])} sum;`),
    ...maybe(draw, 0.3, accumulation(draw, leaves)),
  ];
  const head = `for (let k = ${first}; k ${draw.pick(['<', '<', '<='])} ${end}; k++)`;
  const lines = [...maybe(draw, 0.2, 'if (list[i] % 5 === 0) return;'), ...braced(head, round), 'sums[i] = sum;'];
  return { params: 'i', range: 'n', lines, isIndependent: !round.some((line) => line.includes('out[')) };
}

function neighbours(draw: Choices): Form {
  const size = draw.between(1, 5);
  const load = (): string =>
    `${draw.pick(['a', 'a', 'a', 'table', 'b'])}[p + ${draw.between(-1, draw.pick([size, 9]))}]`;
  const target = draw.pick([`i * ${ROOM}`, `(n - 1 - i) * ${ROOM}`, `(i * 7 % n) * ${ROOM}`, 'i * 9']);
  const [count, falls] = [draw.between(0, 9), draw.chance(0.2)];
  const stores = Array.from(
    { length: count },
    (_, k) => `out[q + ${falls ? count - 1 - k : k}] = ${draw.pick(['sum + i', load(), `${k}`])};`,
  );
  const lines = [
    `const p = ${draw.pick(['list[i]', '(list[i] & 15)', '(i * 11 % n)', 'Math.floor(i * 0.7)', '(n - i)'])} * ${size}, q = ${target};`,
    ...maybe(draw, 0.3, 'if (list[i] % 3 === 0) return;'),
    ...draw.list('step', 1, 5, () =>
      draw.oneOf(
        [6, () => accumulation(draw, [load(), load()])],
        [1, () => `if (${load()} > 90) return;`],
        [1, () => 'out[q] = sum;'],
      ),
    ),
    ...braced(draw.pick(['', '', 'if (sum > 3)']), stores),
    'sums[i] = sum;',
  ];
  return { params: 'i', range: 'n', lines, isIndependent: target === `i * ${ROOM}` };
}

/** Each item writes from its own start up to the next one's, or strays from there. */
function segment(draw: Choices): Form {
  const [first, end] = draw.pick([
    ...Array.from({ length: 4 }, () => ['starts[i]', 'starts[i + 1]']),
    ['starts[i + 1]', 'starts[i + 2]'],
    ['starts[i]', 'starts[i + 2]'],
    ['starts[i] - 1', 'starts[i + 1]'],
    ['starts[i] + 1', 'starts[i + 1]'],
    ['starts[i]', 'list[i + 1]'],
  ]);
  const element = (): string => `out[${draw.pick(['k', 'k', 'k', 'k', 'k', 'k + 1', '2 * k', '2 * k + 1'])}]`;
  const loop = (): string[] =>
    braced(
      `for (let k = ${first}; k ${draw.pick(['<', '<', '<', '<='])} ${end}; k${draw.pick(['++', '++', ' += 2'])})`,
      [accumulation(draw, ['a[k]', 'i', element()]), `${element()} ${draw.pick(['=', '+='])} sum + i;`],
    );
  const lines = draw.pick([
    loop,
    () => [...loop(), ...loop()],
    () => [...braced('if (i < n / 2)', loop()), ...braced('else', loop())],
    () => ['if (i < n / 2) out[list[i]] = i;', 'else out[list[i]] = -i;'],
  ])();
  return { params: 'i', range: 'n', lines: [...lines, 'sums[i] = sum;'], isIndependent: false };
}

/** Adds in rows that the data picks, or elements that neighbouring items share. */
function blend(draw: Choices): Form {
  const from = draw.pick(['list[i] * m', 'list[i + j] * 5', 'a[i + j]', 'starts[i] - 3', 'b[j] / 2']);
  const shared = `${draw.pick(['a', 'b'])}[${draw.pick(['', '3 + ', 'm + '])}((i + ${draw.below(4)}) >> ${draw.between(1, 3)})]`;
  const head = `for (let k = ${draw.pick([0, 0, 1])}; k < ${draw.pick(['m', 'm', '20'])}; k++)`;
  const add = `${head} out[i * ${ROOM} + k] += ${draw.pick(['a[from + k]', 'a[k + from] * b[from + k]', 'b[from + k] ?? 7'])};`;
  const tested = `let k = 0; while ((sum = a[from + k]), k < m) out[i * ${ROOM} + k++] = sum;`;
  const rows = braced('for (let j = 0; j < (list[i] & 3); j++)', [
    `const from = ${from};`,
    draw.chance(0.2) ? tested : add,
  ]);
  const lines = [...(draw.chance(0.6) ? rows : []), `sums[i] = ${shared} + sum + i;`];
  return { params: 'i', range: draw.pick(['n', '{ start: 1, end: n }']), lines, isIndependent: true };
}

/** Each item owns a row four times as long, which is long enough for LLVM to vectorise a loop along it. */
function longRow(draw: Choices): Form {
  const length = 4 * ROOM;
  const [size, own] = [draw.pick([64, 64, 32, 8, 128]), (index: string): string => `out[i * ${length} + ${index}]`];
  const stage = draw.pick([
    `let half = 1; half < ${size}; half *= 2`,
    `let half = 1; half <= ${size / 2}; half <<= 1`,
    `let half = ${size / 2}; half >= 1; half /= 2`,
    `let half = ${size} >> 1; half > 0; half >>= 1`,
    'let half = 1; half < 3 * m; half *= 3',
  ]);
  const staged = (): string[] =>
    braced(
      `for (${stage})`,
      braced(`for (let run = 0; run < ${size}; run += 2 * half) for (let k = run; k < run + half; k++)`, [
        `const x = ${own('k')}, y = ${own('k + half')} * ${draw.pick(['1', 'table[half & 7]', 'a[k]'])};`,
        ...maybe(draw, 0.3, `sum += ${draw.pick(['x', dearTerm(draw, ['x', 'y'])])};`),
        `${own('k')} = x + y;`,
        `${own('k + half')} = x - y;`,
      ]),
    );
  const along = (...round: string[]): string[] =>
    braced(
      `for (let k = 0; k < ${draw.pick([length - 9, length, '4 * m', '(list[i] & 63) + m', 9, 15, 17, '(i & 7)'])}; k++)`,
      round,
    );
  const shifted = (): string[] => {
    const near = (): string => own(`k + ${draw.pick([0, 1, 2, 4, 8, 9])}`);
    return along(
      ...draw.list('store', 1, 3, () => `${near()} = ${near()} - ${draw.pick([near(), 'a[k]', 'b[list[k]]'])};`),
    );
  };
  const placed = (): string[] =>
    along(
      `${own(draw.pick(['spots[k]', 'spots[k]', '2 * spots[k]', 'spots[i + k] + 1']))} ${draw.pick(['=', '+='])} k;`,
    );
  const summed = (): string[] =>
    along(
      `const term = ${dearTerm(draw, ['a[i * m + k]', 'k', 'b[k]', 'a[spots[k]]', own('k')])};`,
      ...maybe(draw, 0.5, `${own('k')} = term;`),
      ...maybe(draw, 0.2, `totals[${draw.pick(['2', 'i & 1'])}] += term;`),
      draw.pick([
        'sum += term;',
        'sum += term;',
        'sum -= term;',
        'if (term > 1) sum += term;',
        'sum = sum + term + k;',
        'sum = Math.fround(sum + Math.fround(term));',
      ]),
    );
  const lines = draw.list('pass', 1, 2, () => draw.pick([staged, shifted, placed, summed, summed])()).flat();
  return { params: 'i', range: 'n >> 2', lines: [...lines, 'sums[i] = sum;'], isIndependent: false };
}

function dearTerm(draw: Choices, leaves: readonly string[]): string {
  const [x, y] = [draw.pick(leaves), draw.pick(leaves)];
  return draw.pick([
    `Math.exp(${x} / -9) * ${y}`,
    `Math.log(${x}) + Math.min(${x}, ${y})`,
    `Math.sqrt(${x} * ${x} + 0.1) / (${y} + 0.5)`,
    `Math.max(Math.tanh(${x} / 50), ${y} / 77)`,
    `Math.sin(${x}) * (${y} | 0)`,
    `Math.cos((${x} & 63) / 8)`,
    `Math.fround(Math.fround(Math.sqrt(Math.fround(${x}))) / Math.fround(Math.fround(${y}) / 3))`,
  ]);
}

/** A few items share out the elements among themselves. */
function chunk(draw: Choices): Form {
  const parts = draw.pick([1, 3, 7, 16]);
  const edge = draw.pick([
    (i: string) => `Math.floor(${i} * count / ${parts})`,
    (i: string) => `(${i} * (count / ${parts}) | 0)`,
    (i: string) => `Math.min(Math.round(${i} * size * 0.9) + 1, count)`,
    (i: string) => `Math.floor(${i} * (m - 9) / 2)`,
    (i: string) => `${i} * size`,
    (i: string) => `${i} * size`,
  ]);
  const end = edge(draw.pick(['(i + 1)', '(i + 1)', '(i + 1)', '(i + 2)']));
  const limit = draw.pick([end, `Math.min(${end}, count)`, `Math.min(count - m, ${end})`]);
  const head = `for (let k = ${edge('i')}; k ${draw.pick(['<', '<', '<', '<='])} ${limit}; k++)`;
  const lines = [
    `const count = n * ${ROOM} - m, size = Math.ceil(count / ${parts});`,
    ...maybe(draw, 0.3, 'sums[i] = i;'),
    `${head} out[k] += ${draw.pick(['i', dearTerm(draw, ['a[k]', 'k', 'out[k]'])])};`,
  ];
  return { params: 'i', range: `${parts}`, lines, isIndependent: false };
}

/** Items add dear terms to sums of floats. */
function total(draw: Choices): Form {
  const term = (): string => dearTerm(draw, ['a[i]', 'b[i]', 'a[list[i]]', 'sum']);
  const add = (): string => {
    const place = draw.pick(['grand', 'grand', 'totals[0]', 'totals[1]']);
    const plain = `${place} ${draw.pick(['+=', '+=', '-='])} ${term()};`;
    return draw.pick([plain, plain, `if (list[i] & 1) ${plain}`, `if (list[i] & 2) ${plain} else ${place} += -0;`]);
  };
  const lines = [
    ...maybe(draw, 0.3, 'if (list[i] % 5 === 0) return;'),
    ...maybe(draw, 0.4, 'for (let k = 0; k < (list[i] & 7); k++) sum += a[i + k];'),
    `sums[i] = sum += ${term()};`,
    ...draw.list('add', 1, 3, add),
  ];
  return { params: 'i', range: draw.pick(['n', '{ start: 2, end: n }']), lines, isIndependent: false };
}

function product(draw: Choices): Form {
  const leaves = ['a[y * m + k]', 'b[k * w + x]', 'a[x * m + k]', 'b[k]', 'y', 'table[y & 3]'];
  const round = [
    `sum += a[y * m + k] * ${draw.pick(['b[k * w + x]', 'b[x * m + k]'])};`,
    ...maybe(draw, 0.4, accumulation(draw, leaves)),
    ...maybe(
      draw,
      0.2,
      `if (${draw.pick(['b[k * w + x]', 'b[k]', 'a[y + k]'])} > 90) ${draw.pick(['break', 'continue'])};`,
    ),
    ...maybe(draw, 0.2, 'out[y * w + x] += sum;'),
  ];
  const head = `for (let k = 0; k < ${draw.pick(['m', 'm', 'm', 'x % 7', 'y % 7'])}; k++)`;
  const lines = [...braced(head, round), `sums[y * w + x] ${draw.pick(['=', '+=', '-='])} sum;`];
  const range = draw.pick(['[h, w]', '[{ start: 1, end: h }, { start: 3, end: w }]']);
  return { params: 'y, x', range, lines, isIndependent: true };
}

export function rowScenario(draw: Choices, simd: string): string {
  const make = draw.pick([walk, walk, neighbours, product, segment, blend, longRow, longRow, chunk, total]);
  const { params, range, lines, isIndependent } = make(draw);
  const [inputs, outputs] = [2, 2].map((count) => Array.from({ length: count }, () => draw.pick(TYPES)));
  const [tableType, isResident] = [draw.pick(TYPES), draw.chance(0.15)];
  const call = (): string[] => {
    const [w, h] = make === product ? [draw.between(64, 100), draw.between(1, 14)] : [draw.between(3, 150), 1];
    const overlaps = draw.chance(0.08);
    // Some arrays end just before the last element that is read.
    const length = (): string =>
      draw.pick([`n * ${ROOM} + 40`, `n * ${ROOM} + 40`, 'n * m', 'n * m - 1', '50', '2', '0']);
    const options = [
      `threads: ${draw.between(1, 3)}`,
      ...maybe(draw, isIndependent && !overlaps ? 0.3 : 0, 'independent: true'),
    ];
    return [
      '',
      `w = ${w}, h = ${h}, n = w * h, m = ${draw.between(0, ROOM - 1)};`,
      `a = array(${inputs[0]}, ${length()}, (k) => ((k * 37) % 101) - ${draw.pick(['0', '9', '0.25'])});`,
      ...(isResident ? ['a = toDevice(a);'] : []),
      `out = array(${outputs[0]}, n * ${ROOM} + ${draw.pick([2, 2, 0, -5])}, (k) => k % 7);`,
      `b = ${overlaps ? `view(${outputs[0]}, n * m, out, ${draw.below(3)})` : `array(${inputs[1]}, ${length()}, (k) => (k * k) % 97)`};`,
      `sums = array(${outputs[1]}, n, () => 1);`,
      `table = array(${tableType}, ${draw.pick([16, 3, 0, 31, 32, 33, 64, 65, 128, 256, 257])}, (k) => 200 - 3 * k);`,
      `list = array(Int32Array, n + ${draw.pick([0, 0, -1])}, (k) => ((k * 29) % 53) - ${draw.pick([0, 0, 4])});`,
      `starts = array(Int32Array, n + ${draw.pick([2, 1])}, (k) => k * 9 + ((k * k) % ${draw.pick([13, 9, 9])}) - ${draw.pick([0, 0, 5])});`,
      `spots = array(${draw.pick(['Int32Array', 'Uint16Array'])}, n + 99, (k) => ((k * 7) % ${draw.pick([47, 47, 96, 97])}) - ${draw.pick([0, 0, 0, 1])});`,
      `totals = array(Float64Array, 3, () => ${draw.pick(['0.1', '-0', '1e16'])}), grand = totals[0];`,
      `await check({ out, sums, totals }, () => (parallelFor(${range}, body, { ${options.join(', ')} }), grand));`,
    ];
  };
  return scenarioOf(simd, [
    'let w, h, n, m, a, b, out, sums, table, list, starts, spots, totals, grand;',
    `const text = 'The quick \\u2603 fox. '.repeat(${draw.pick([200, 3])});`,
    ...braced(`const body = (${params}) =>`, [BODY_MARK, 'let sum = 0;', ...lines], ';'),
    ...draw.list('call', 1, 2, call).flat(),
  ]);
}
