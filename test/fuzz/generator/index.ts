/** Puts a scenario together: one body, and a few calls of it with changing captures, lengths and overlaps. */
import type { Choices } from '../choices';
import { anyCaller, type Caller } from './calls';
import { anyTypes, arrays, CAPTURES } from './data';
import { OWNED, SHARED } from './fixtures';
import { channelOf } from './indices';
import { foldScenario, largeScenario } from './large';
import { number } from './numbers';
import { DECLARATIONS } from './objects';
import { pixelScenario } from './pixels';
import { rowScenario } from './rows';
import { ARRAYS, declare, Kernel, namesOf, type Features, type Layout, type Scope, type Variable } from './scope';
import { anyHabit } from './sharing';
import { BODY_MARK, braced, scenarioOf } from './source';
import { functionDeclaration, sequence, specialStatements, store } from './statements';

const LARGE_SHARE = 0.001;
const SPECIAL_SHARE = 0.16;
const PARTS: Partial<Record<Variable['type'], string[]>> = { record: ['.x', '.y'], list: ['[1]', '.length'] };

function anyFeatures(draw: Choices): Features {
  const pure = draw.chance(0.15);
  const habits = draw.chance(0.25) && !pure ? draw.list('habit', 1, 2, () => anyHabit(draw)) : [];
  return {
    flavour: draw.pick(['integer', 'mixed', 'float', 'integer', 'mixed'] as const),
    bigints: draw.chance(0.2),
    throws: draw.chance(0.15),
    dependent: draw.chance(0.15),
    loose: draw.chance(0.15),
    maths: draw.chance(0.12),
    pure,
    habits,
    binary: draw.chance(0.1) && !pure,
    objects: draw.oneOf<Features['objects']>([15, () => false], [2, () => 'local'], [3, () => 'captured']),
    catches: draw.chance(0.06),
    logs: draw.chance(habits.length > 0 ? 0.35 : 0.1),
  };
}

function anyLayout(draw: Choices): Layout {
  const stride = draw.oneOf([2, () => '1'], [1, () => draw.pick(['2', '3', '4', 's', '5'])]);
  const item = draw.oneOf([6, () => 'i'], [1, () => draw.pick(['(n - 1 - i)', '(x * h + y)', '(y * w + w - 1 - x)'])]);
  return { stride, first: stride === '1' ? item : `${item} * ${stride}` };
}

const isSpecial = (scope: Scope): boolean => specialStatements(scope).some(([weight]) => weight);

/** Ends a body with what its kernel is about, which the statements before may have missed. */
function ending(outer: Scope): string[] {
  const { draw, kernel, returns } = outer;
  let scope = outer;
  const [least, most] = isSpecial(scope) ? [1, 3] : [0, 0];
  const special = draw.list('special', least, most, () => {
    const [lines, ...declared] = draw.oneOf(...specialStatements(scope));
    scope = declare(scope, ...declared);
    return lines;
  });
  const stores = kernel.features.pure ? [] : results(scope);
  return [...special.flat(), ...stores, ...(returns ? [`return ${returns(scope)};`] : [])];
}

/** Ends a body by storing its variables, as a fault in one that is never stored would not show. */
function results(scope: Scope): string[] {
  const { draw } = scope;
  const [numbers, bigints] = ['number', 'bigint'].map((wanted) => namesOf(scope, ({ type }) => type === wanted));
  const parts = scope.variables.flatMap(({ name, type }) => PARTS[type]?.map((part) => name + part) ?? []);
  const lines = draw.part('result', () => store(scope));
  // In an array of their own they overwrite no other result, and one NaN cannot hide the rest.
  const shown = [
    ...[...numbers, ...parts].filter(() => !draw.chance(0.1)),
    ...draw.list('shown', 0, 2, () => number(scope)),
  ];
  if (shown.length > 0) scope.kernel.needs('seen', `n * ${shown.length}`);
  const inPlanes = draw.chance(0.5);
  shown.forEach((value, k) =>
    lines.push(`seen[${inPlanes ? `${k} * n + i` : `i * ${shown.length} + ${k}`}] = ${value};`),
  );
  if (bigints.length > 0 && draw.chance(0.9)) lines.push(`${channelOf(scope, 'big', 0)} ^= ${bigints.join(' + ')};`);
  return lines;
}

/** A function outside the body. It takes the item's indices, which any expression may use. */
function outerFunction(scope: Scope): { lines: string[]; call: string; scope: Scope } {
  const [lines, declared] = functionDeclaration(scope);
  const { name } = declared;
  return {
    lines: braced(`const ${name}At = (i, x, y, left, right) =>`, [...lines, `return ${name}(left, right);`], ';'),
    call: `const ${name} = (left, right) => ${name}At(i, x, y, left, right);`,
    scope: declare(scope, declared),
  };
}

function anyBody(draw: Choices, kernel: Kernel, { returns, given }: Caller): { outside: string[]; inside: string[] } {
  let scope: Scope = { draw, kernel, variables: [], jumps: [], depth: 3, nesting: 2, loops: 0, inFunction: false };
  const outer = draw.chance(0.15) ? draw.part('function', () => outerFunction(scope)) : undefined;
  scope = { ...(outer?.scope ?? scope), returns };
  if (given) scope = declare(scope, { name: given, type: 'number' });
  const accumulator = draw.chance(0.4) ? [`let sum = ${number({ ...scope, depth: 0 })};`] : [];
  if (accumulator.length > 0) scope = declare(scope, { name: 'sum', type: 'number', mutable: true });
  const statements = sequence(scope, 0, isSpecial(scope) ? 2 : 3, ending);
  return { outside: outer?.lines ?? [], inside: [...(outer ? [outer.call] : []), ...accumulator, ...statements] };
}

const wordsIn = (lines: readonly string[]): Set<string> => new Set(lines.join('\n').match(/(?<!\w|(?<!\.\.)\.)\w+/g));

function smallScenario(draw: Choices, simd: string): string {
  const features = draw.part('features', () => anyFeatures(draw));
  const [out, aux, big] = [0, 1, 2].map(() => draw.part('layout', () => anyLayout(draw)));
  const kernel = new Kernel(features, { out, aux, big });
  const types = draw.part('types', () => anyTypes(draw, features));
  const caller = draw.part('caller', () => anyCaller(draw, features));
  const { form } = caller;
  const { outside, inside } = draw.part('body', () => anyBody(draw, kernel, caller));
  const body = form.wrap(inside);

  const words = wordsIn([...outside, ...body, form.range]);
  const usedArrays = ARRAYS.filter((name) => words.has(name));
  const usedInLengths = wordsIn([...kernel.lengths.values()].flatMap((lengths) => [...lengths]));
  const captures = Object.keys(CAPTURES).filter((name) => words.has(name) || usedInLengths.has(name));
  const [shared, owned] = [SHARED, OWNED].map((fixtures) => Object.keys(fixtures).filter((name) => words.has(name)));
  const fixtures = [...shared, ...owned].map((name) => [name, draw.part(name, () => draw.below(60))] as const);
  const names = ['w', 'h', 'n', ...captures, ...usedArrays, ...owned];
  const args = draw.oneOf<string[]>(
    [6, () => []],
    [2, () => names.filter((name) => words.has(name))],
    [1, () => usedArrays],
  );
  const params = [form.params, ...args].join(', ');

  const [manner, isWatched] = [draw.chance(0.06) ? 'promised.' : '', draw.chance(0.06)];
  let isFirst = true;
  const calls = draw.list('call', 1, draw.chance(0.3) ? 4 : 2, () => {
    // Most of a later call stays as it was, so that the code is reused and its guards decide.
    const changes = (): boolean => draw.chance(0.35) || isFirst;
    const sized = draw.part('size', () => (changes() ? form.size() : undefined));
    const values = captures.flatMap((name) =>
      draw.part(name, () => (changes() ? [`${name} = ${CAPTURES[name](draw, features)};`] : [])),
    );
    const options = [`threads: ${draw.pick([1, 2, 3])}`, ...(args.length > 0 ? [`args: [${args.join(', ')}]`] : [])];
    if (isWatched) options.push('timeout: 1e6');
    const state =
      fixtures.length > 0 ? `, () => ({ ${[...owned, `shared: { ${shared.join(', ')} }`].join(', ')} })` : '';
    isFirst = false;
    return [
      '',
      ...(sized ? [`w = ${sized[0]}, h = ${sized[1]}, n = w * h;`] : []),
      ...values,
      ...arrays(draw, kernel, types, usedArrays),
      ...fixtures.map(
        ([name, steady]) => `${name} = ${draw.part(name, () => (SHARED[name] ?? OWNED[name])(draw, steady))};`,
      ),
      `await check({ ${usedArrays.join(', ')} }, () => ${manner}${draw.part('loop', () => caller.call(options))}${state});`,
    ];
  });

  const named = wordsIn([...words, ...calls.flat()]);
  if (named.has('Heavy')) named.add('Vec');
  return scenarioOf(simd, [
    `let ${[...new Set([...names, ...shared, ...(named.has('points') ? ['points'] : [])])].join(', ')};`,
    ...Object.entries(DECLARATIONS).flatMap(([name, source]) => (named.has(name) ? [source] : [])),
    ...outside,
    ...(draw.chance(0.15)
      ? braced(`function body(${params})`, [BODY_MARK, ...body])
      : braced(`const body = (${params}) =>`, [BODY_MARK, ...body], ';')),
    ...calls.flat(),
  ]);
}

export function anyScenario(draw: Choices, simdLevels: readonly string[]): string {
  const simd = draw.pick(simdLevels);
  if (draw.chance(LARGE_SHARE)) return largeScenario(draw, simd);
  if (!draw.chance(SPECIAL_SHARE)) return smallScenario(draw, simd);
  return draw.oneOf(
    [6, () => pixelScenario(draw, simd)],
    [10, () => rowScenario(draw, simd)],
    [0.2, () => foldScenario(draw, simd)],
  );
}
