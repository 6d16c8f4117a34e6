/** Puts a scenario together: one body, and a few calls of it with changing captures, lengths and overlaps. */
import type { Choices } from '../choices';
import { anyTypes, arrays, CAPTURES } from './data';
import { channelOf } from './indices';
import { largeScenario } from './large';
import { number } from './numbers';
import { anyForm } from './ranges';
import { ARRAYS, declare, Kernel, namesOf, type Features, type Layout, type Scope } from './scope';
import { BODY_MARK, braced, scenarioOf } from './source';
import { functionDeclaration, sequence, store } from './statements';

const LARGE_SHARE = 0.003;

function anyFeatures(draw: Choices): Features {
  return {
    flavour: draw.pick(['integer', 'mixed', 'float', 'integer', 'mixed'] as const),
    bigints: draw.chance(0.2),
    throws: draw.chance(0.15),
    dependent: draw.chance(0.15),
    loose: draw.chance(0.15),
  };
}

function anyLayout(draw: Choices): Layout {
  const stride = draw.oneOf([2, () => '1'], [1, () => draw.pick(['2', '3', '4', 's', '5'])]);
  const item = draw.oneOf([6, () => 'i'], [1, () => draw.pick(['(n - 1 - i)', '(x * h + y)', '(y * w + w - 1 - x)'])]);
  return { stride, first: stride === '1' ? item : `${item} * ${stride}` };
}

/** Ends a body by storing its variables, as a fault in one that is never stored would not show. */
function results(scope: Scope): string[] {
  const { draw } = scope;
  const [numbers, bigints] = ['number', 'bigint'].map((wanted) => namesOf(scope, ({ type }) => type === wanted));
  const lines = draw.part('result', () => store(scope));
  // In an array of their own they overwrite no other result, and one NaN cannot hide the rest.
  const shown = [...numbers.filter(() => !draw.chance(0.1)), ...draw.list('shown', 0, 2, () => number(scope))];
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
  const { name } = declared!;
  return {
    lines: braced(`const ${name}At = (i, x, y, left, right) =>`, [...lines, `return ${name}(left, right);`], ';'),
    call: `const ${name} = (left, right) => ${name}At(i, x, y, left, right);`,
    scope: declare(scope, declared!),
  };
}

function anyBody(draw: Choices, kernel: Kernel): { outside: string[]; inside: string[] } {
  let scope: Scope = { draw, kernel, variables: [], jumps: [], depth: 3, nesting: 2, loops: 0, inFunction: false };
  const outer = draw.chance(0.15) ? draw.part('function', () => outerFunction(scope)) : undefined;
  scope = outer?.scope ?? scope;
  const accumulator = draw.chance(0.4) ? [`let sum = ${number({ ...scope, depth: 0 })};`] : [];
  if (accumulator.length > 0) scope = declare(scope, { name: 'sum', type: 'number', mutable: true });
  const statements = sequence(scope, 0, 3, results);
  return { outside: outer?.lines ?? [], inside: [...(outer ? [outer.call] : []), ...accumulator, ...statements] };
}

const wordsIn = (lines: readonly string[]): Set<string> => new Set(lines.join('\n').match(/(?<![.\w])\w+/g));

function smallScenario(draw: Choices, simd: string): string {
  const features = draw.part('features', () => anyFeatures(draw));
  const [out, aux, big] = [0, 1, 2].map(() => draw.part('layout', () => anyLayout(draw)));
  const kernel = new Kernel(features, { out, aux, big });
  const types = draw.part('types', () => anyTypes(draw, features));
  const form = draw.part('form', () => anyForm(draw));
  const { outside, inside } = draw.part('body', () => anyBody(draw, kernel));
  const body = form.wrap(inside);

  const words = wordsIn([...outside, ...body, form.range]);
  const usedArrays = ARRAYS.filter((name) => words.has(name));
  const usedInLengths = wordsIn([...kernel.lengths.values()].flatMap((lengths) => [...lengths]));
  const captures = Object.keys(CAPTURES).filter((name) => words.has(name) || usedInLengths.has(name));
  const names = ['w', 'h', 'n', ...captures, ...usedArrays];
  const args = draw.oneOf<string[]>(
    [6, () => []],
    [2, () => names.filter((name) => words.has(name))],
    [1, () => usedArrays],
  );
  const params = [form.params, ...args].join(', ');

  let isFirst = true;
  const calls = draw.list('call', 1, 4, () => {
    // Most of a later call stays as it was, so that the code is reused and its guards decide.
    const changes = (): boolean => draw.chance(0.35) || isFirst;
    const sized = draw.part('size', () => (changes() ? form.size() : undefined));
    const values = captures.flatMap((name) =>
      draw.part(name, () => (changes() ? [`${name} = ${CAPTURES[name](draw, features)};`] : [])),
    );
    const options = `{ threads: ${draw.pick([1, 2, 3])}${args.length > 0 ? `, args: [${args.join(', ')}]` : ''} }`;
    isFirst = false;
    return [
      '',
      ...(sized ? [`w = ${sized[0]}, h = ${sized[1]}, n = w * h;`] : []),
      ...values,
      ...arrays(draw, kernel, types, usedArrays),
      `check({ ${usedArrays.join(', ')} }, () => parallelFor(${form.range}, body, ${options}));`,
    ];
  });

  return scenarioOf(simd, [
    `let ${names.join(', ')};`,
    ...outside,
    ...(draw.chance(0.15)
      ? braced(`function body(${params})`, [BODY_MARK, ...body])
      : braced(`const body = (${params}) =>`, [BODY_MARK, ...body], ';')),
    ...calls.flat(),
  ]);
}

export function anyScenario(draw: Choices, simdLevels: readonly string[]): string {
  const simd = draw.pick(simdLevels);
  return draw.chance(LARGE_SHARE) ? largeScenario(draw, simd) : smallScenario(draw, simd);
}
