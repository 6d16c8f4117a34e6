// The maths library against the running V8: as it runs in V8 itself, and compiled at every vector level.
import { afterEach, describe, expect, it } from 'vitest';
import { configure, info } from '../dist';
import { libraryWith, recipeFor } from '../dist/dispatch/recipes';
import { RECIPES } from '../dist/maths/library';
import { parallel } from './support/check';
import { operandsFor } from './support/operands';
import { runScript } from './support/script';

type Maths = (...operands: number[]) => number;

const ITEMS = 30_003;
const NAMES = Object.keys(RECIPES);
const originalOf = (name: string): Maths => Reflect.get(Math, name) as Maths;
const arityOf = (name: string): number => originalOf(name).length;

/** The vectorised recipes are known to match there. Elsewhere V8 may have been built to round otherwise. */
const usualV8 = process.arch === 'x64' && process.platform === 'linux' && parseInt(process.versions.node) <= 24;

function checkCompiled(expression: string, [x, y]: Float64Array[]) {
  const body = new Function('i', 'out', 'x', 'y', `out[i] = ${expression};`) as (
    i: number,
    ...arrays: Float64Array[]
  ) => void;
  return parallel(({ parallelFor }) => {
    const out = new Float64Array(x.length);
    parallelFor(out.length, body, { args: [out, x, y] });
    return out;
  }).plan;
}

afterEach(() => configure({ simd: undefined }));

describe.each(NAMES)('Math.%s', (name) => {
  const [x, y] = operandsFor(name, ITEMS);
  const operandsAt = (i: number): number[] => [x[i], y[i]].slice(0, arityOf(name));

  it("gives V8's bits in V8", () => {
    const { method, routine } = recipeFor(name)!;
    const original = originalOf(name);
    const library = libraryWith(routine, original);
    const all = Array.from(x, (_, i) => operandsAt(i));
    const wrong = all.filter(
      (operands) => !Object.is((library[method] as Maths).apply(library, operands), original(...operands)),
    );
    expect(wrong.slice(0, 5)).toEqual([]);
  });

  it.runIf(usualV8)("leaves few ordinary operands to V8's routine", () => {
    let calls = 0;
    const library = libraryWith(undefined, () => calls++);
    const ours = library[recipeFor(name)!.method] as Maths;
    for (let i = 1; i <= 1000; i++) ours.call(library, i / 97, 1.7);
    expect(calls).toBeLessThanOrEqual(name === 'pow' ? 60 : 0);
  });

  it.each(info().simdLevels)("gives V8's bits on %s", (simd) => {
    configure({ simd });
    const plan = checkCompiled(`Math.${name}(${arityOf(name) === 1 ? 'x[i]' : 'x[i], y[i]'})`, [x, y]);
    if (!usualV8) return;
    expect(plan.lanes).toBeGreaterThan(1);
    if (!['sin', 'cos', 'tan', 'pow'].includes(name)) expect(plan.assembly()).not.toMatch(/ieee754/);
  });
});

it.each([
  ...[2, 0.5, -0.5, 1, -1, 0, 3, -2, 2.4].map((y) => `x[i] ** ${y}`),
  'x[i] ** y[i]',
  '2 ** y[i]',
  '10 ** (y[i] | 0)',
  '(-1) ** i',
  'Math.pow(x[i], y[7])',
  'Math.hypot()',
  'Math.hypot(x[i])',
  'Math.hypot(x[i], y[i], 3)',
  'Math.hypot(x[i], 0.1, y[i], i, x[i])',
  'Math.atan2(i - 9, -1)',
  'Math.log(i)',
  'Math.exp(Math.fround(x[i]))',
  'x[i] > 1 ? Math.sin(x[i]) : Math.cos(y[i])',
])('%s', (expression) => {
  checkCompiled(expression, operandsFor('pow', 5003));
});

/** Prints the engine of a loop over `Math.exp`, and whether its results are those of a plain one. */
const RUN_EXP = `
  function runExp() {
    const { explain, parallelFor } = require('abreast');
    const out = new Float64Array(1000);
    const [plan] = explain(() => parallelFor(out.length, (i) => { out[i] = Math.exp(i / 100); }));
    console.log(plan.engine, out.every((value, i) => value === Math.exp(i / 100)));
  }`;

describe.each([
  ['a wrapper', '((exp) => (x) => exp(x) + 1)(Math.exp)'],
  ['another built-in', 'Math.expm1'],
  ['a bound function', 'Math.sin.bind(Math)'],
  ['a proxy', 'new Proxy(Math.exp, { apply: () => 7 })'],
])('Math.exp replaced by %s', (_, replacement) => {
  it('is noticed before abreast loads', () => {
    expect(runScript(`${RUN_EXP} Math.exp = ${replacement}; runExp();`).stdout).toMatch(/^\w+ true$/);
  });

  it('is noticed after the loop has been compiled', () => {
    const { stdout } = runScript(`${RUN_EXP} runExp(); Math.exp = ${replacement}; runExp();`);
    expect(stdout).toMatch(/^cpu true\n\w+ true$/);
  });
});

describe('a recipe that does not give the bits of this V8', () => {
  const runWith = (recipes: string): string =>
    runScript(`${RUN_EXP}
      const { RECIPES } = require('./node_modules/abreast/dist/maths/library');
      RECIPES.exp = ${recipes};
      runExp();`).stdout;

  it("gives way to V8's own routine", () => {
    expect(runWith(`[{ method: 'expm1' }, RECIPES.exp.at(-1)]`)).toBe('cpu true');
  });

  it('leaves the loop in V8 if no other is of use', () => {
    expect(runWith(`[{ method: 'expm1' }, { ...RECIPES.exp.at(-1), routine: 'absent' }]`)).toBe('js true');
  });

  it.runIf(usualV8)('is passed over for pow, which changed after Node 22', () => {
    const major = parseInt(process.versions.node);
    expect(recipeFor('pow')?.method).toBe(major <= 22 ? 'fdlibmPow' : 'roundedPow');
  });
});
