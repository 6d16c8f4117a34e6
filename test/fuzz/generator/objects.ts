/** Records, which all have the numbers `x` and `y`, and lists of numbers: local, captured and escaping. */
import { indexInto } from './indices';
import { condition, number } from './numbers';
import { declare, deeper, namesOf, type Made, type Scope, type Variable } from './scope';
import { braced } from './source';
import { block } from './statements';

/** Declared ahead of a body that names them. Each may use those before it. */
export const DECLARATIONS: Readonly<Record<string, string>> = {
  Vec: `class Vec {
    constructor(x, y = 1) { this.x = x; this.y = y; }
    get sum() { return this.x + this.y; }
    set sum(to) { this.x = to - this.y; }
    norm() { return this.x * this.x + this.y * this.y; }
    static plus(p, q) { return new Vec(p.x + q.x, p.y + q.y); }
  }`,
  Heavy: `class Heavy extends Vec {
    mass = 2;
    constructor(x, y) { super(y, x); }
    norm() { return super.norm() * this.mass; }
  }`,
  Sealed: `class Sealed {
    #x; #y = 3;
    constructor(x, y) { this.#x = x * 2; if (y > 0) this.#y = y; }
    get x() { return this.#x; }
    set x(to) { this.#x = to; }
    get y() { return this.#half() * 2; }
    set y(to) { this.#y = to; }
    #half() { return this.#y / 2; }
  }`,
  scale: 'function scale(p, by) { p.x *= by; p.y *= by; return p; }',
  cross: 'const cross = ({ x, y }, { x: right, y: up = 4 }) => x * up - y * right;',
  fork: 'function fork(depth, seed) { return depth > 0 ? fork(depth - 1, seed + 1) - fork(depth - 2, seed * 2) : seed; }',
  walk: 'function walk(p) { let all = 0; for (let at = p; at; at = at.next) all += at.x; return all; }',
  total: 'function total(...terms) { let all = 0; for (const term of terms) all += term; return all; }',
};

const named = (scope: Scope, wanted: Variable['type']): string[] => namesOf(scope, ({ type }) => type === wanted);

/** Reading a field of a missing element throws, so the index is mostly in range. */
function pointIndex({ draw, kernel }: Scope): string {
  const safe = ['i', 'i', 'i', 'n - 1 - i', 'x', '(i + 1) % n', 'i >> 1', '0'];
  return draw.pick(kernel.features.throws ? [...safe, 'i + 1', 'i * 2'] : safe);
}

export function record(outer: Scope): string {
  const { draw, kernel } = outer;
  const scope = deeper(outer);
  const locals = named(scope, 'record');
  const nests = outer.depth > 0;
  const field = (): string => (nests ? number(scope) : draw.pick(['i', 'x', '1.5', 'u']));
  const captures = kernel.features.objects === 'captured';
  return draw.part('record', () =>
    draw.oneOf(
      [3, () => `({ x: ${field()}, y: ${field()} })`],
      [locals.length > 0 && 10, () => draw.pick(locals)],
      [3, () => `new ${draw.pick(['Vec', 'Vec', 'Heavy'])}(${field()}, ${field()})`],
      [0.5, () => `new Sealed(${field()}, ${field()})`],
      [0.5, () => `({ y: ${field()}, z: ${field()}, x: ${field()} })`],
      [captures && 6, () => `points[${pointIndex(scope)}]`],
      [captures && 4, () => 'bodies[i]'],
      [captures && 1, () => draw.pick(['origin', '(points[i].next ?? origin)'])],
      [nests && 1.5, () => `(${condition(scope)} ? ${record(scope)} : ${record(scope)})`],
      [nests && 1, () => `Vec.plus(${record(scope)}, ${record(scope)})`],
      [nests && 0.5, () => `scale(${record(scope)}, ${field()})`],
      [nests && 0.5, () => `({ ...${record(scope)}, y: ${field()} })`],
    ),
  );
}

export function list(outer: Scope): string {
  const { draw, kernel } = outer;
  const scope = deeper(outer);
  const locals = named(scope, 'list');
  const nests = outer.depth > 0;
  const literal = (): string => `[${draw.list('element', 1, 4, () => (nests ? number(scope) : 'i')).join(', ')}]`;
  return draw.part('array', () =>
    draw.oneOf(
      [4, literal],
      [locals.length > 0 && 12, () => draw.pick(locals)],
      [1, () => `new ${draw.pick(['Float32Array', 'Int32Array', 'Uint8Array'])}(${draw.chance(0.5) ? literal() : 3})`],
      [0.5, () => `new Array(${draw.pick(['3', '(i & 3) + 1'])}).fill(${draw.pick(['0', 'i'])})`],
      [kernel.features.objects === 'captured' && 3, () => draw.pick(['rows[i]', 'rows[i]', 'rows[x]', 'weights'])],
      [nests && 0.7, () => `${list(scope)}.map((each, at) => ${number(withNumbers(scope, 'each', 'at'))})`],
      [nests && 0.5, () => `${list(scope)}.filter(${predicate(scope)})`],
      [nests && 0.3, () => `${list(scope)}.slice(${draw.pick(['', '1', '0, 2', '-2'])})`],
      [nests && 0.3, () => `[...${list(scope)}, ${number(scope)}].slice(0, 8)`],
    ),
  );
}

function withNumbers(scope: Scope, ...names: string[]): Scope {
  return declare(scope, ...names.map((name): Variable => ({ name, type: 'number' })));
}

const predicate = (scope: Scope): string => `(each) => ${condition(withNumbers(deeper(scope), 'each'))}`;

function text(outer: Scope): string {
  const { draw, kernel } = outer;
  const scope = deeper(outer);
  const nests = outer.depth > 0;
  return draw.part('text', () =>
    draw.oneOf(
      [2, () => draw.pick(["'ab'", "''", "'\\u20aca'", 'String.fromCharCode(97 + (i & 7))'])],
      [kernel.features.objects === 'captured' && 4, () => draw.pick(['text', "(labels[i % 3] ?? 'a')"])],
      [nests && 1, () => `\`a\${${number(scope)} | 0}\``],
      [nests && 1, () => `(${text(scope)} + ${text(scope)})`],
      [nests && 1, () => `(${condition(scope)} ? ${text(scope)} : ${text(scope)})`],
      [nests && 1, () => `${text(scope)}.${draw.pick(['slice', 'substring'])}(${number(scope)}, ${slot(scope)})`],
    ),
  );
}

const slot = ({ draw }: Scope): string => draw.pick(['0', '1', '0', '2', 'i & 1', 'x % 3', 'd']);

export function objectNumber(scope: Scope): string {
  const { draw, kernel } = scope;
  const captures = kernel.features.objects === 'captured';
  const optional = (): string =>
    `(${condition(deeper(scope))} ? ${record(scope)} : ${draw.pick(['null', 'undefined'])})`;
  return draw.oneOf(
    [8, () => `${record(scope)}.${draw.pick(['x', 'y'])}`],
    [2, () => `(${record(scope)}.${draw.pick(['norm?.()', 'sum', 'mass', 'z'])} ?? 5)`],
    [1, () => `cross(${record(scope)}, ${record(scope)})`],
    [1, () => `(${optional()}?.x)`],
    [0.5, () => `(+(${record(scope)} ${draw.chance(0.5) ? `=== ${record(scope)}` : 'instanceof Vec'}))`],
    [4, () => `${list(scope)}${draw.chance(0.2) ? '.length' : `[${slot(scope)}]`}`],
    [0.5, () => `${draw.pick(['total', 'Math.max'])}(...${list(scope)})`],
    [0.5, () => `${list(scope)}.reduce((all, each) => ${number(withNumbers(deeper(scope), 'all', 'each'))}, 0)`],
    [
      0.6,
      () => `(+${list(scope)}.${draw.pick(['indexOf', 'includes', 'at', 'lastIndexOf'])}(${number(deeper(scope))}))`,
    ],
    [0.6, () => `(+${list(scope)}.${draw.pick(['findIndex', 'some', 'every', 'find'])}(${predicate(scope)}))`],
    [0.7, () => `fork(${number(deeper(scope))} & 3, ${number(deeper(scope))})`],
    [0.7, () => `walk(${record(scope)})`],
    [1.5, () => `${text(scope)}.${draw.pick(['length', 'charCodeAt(1)', "indexOf('a')", 'charCodeAt(i & 3)'])}`],
    [0.5, () => `(+(${text(scope)} ${draw.pick(['===', '<', '>='])} ${text(scope)}))`],
    [captures && 5, () => `plain[${indexInto(scope)[0]}]`],
    [captures && 1, () => `(points[${indexInto(scope)[0]}]?.y)`],
    [captures && 1, () => draw.pick(['written[i]', '(+(i in plain))', 'plain.length', '(lookup.get(i & 7) ?? -1)'])],
    [captures && 1, () => draw.pick(['text.charCodeAt(i % 9)', "(+(text[i & 7] === 'a'))", '(labels[i % 3]?.length)'])],
  );
}

function destructuring(scope: Scope): Made {
  const { draw, kernel } = scope;
  const [first, second] = [kernel.fresh('t'), kernel.fresh('t')];
  const fallback = (): string => (draw.chance(0.3) ? ` = ${number({ ...scope, depth: 0 })}` : '');
  const line = draw.oneOf(
    [1, () => `let { x: ${first}, ${draw.pick(['y', 'y', 'z'])}: ${second}${fallback()} } = ${record(scope)};`],
    [1, () => `let [${first}, ${draw.pick(['', '', ', '])}${second}${fallback()}] = ${list(scope)};`],
  );
  const swap = draw.chance(0.3) ? [`if (${condition(scope)}) [${first}, ${second}] = [${second}, ${first}];`] : [];
  return [[line, ...swap], ...[first, second].map((name): Variable => ({ name, type: 'number', mutable: true }))];
}

/** Lists stay short, so a loop over one ends even if it pushes. */
function listChange(scope: Scope, name: string): string {
  const { draw } = scope;
  return draw.oneOf(
    [4, () => `${name}[${slot(scope)}] ${draw.pick(['=', '+='])} ${number(scope)};`],
    [2, () => `if (${name}.length < 8) ${name}.push?.(${number(scope)});`],
    [
      0.5,
      () =>
        `${name}.${draw.pick(['pop?.()', 'reverse()', 'fill(i)', 'shift?.()', 'sort((p, q) => (p | 0) - (q | 0))'])};`,
    ],
  );
}

function escaping(scope: Scope): string {
  return scope.draw.oneOf(
    [4, () => record(scope)],
    [2, () => list(scope)],
    [1, () => text(scope)],
    [1, () => `{ at: ${record(scope)}, also: ${record(scope)}, list: ${list(scope)}, odd: ${condition(scope)} }`],
    [1, () => `${condition(scope)} ? ${record(scope)} : ${scope.draw.pick(['null', 'i', "'none'"])}`],
  );
}

export function objectStatement(outer: Scope): Made {
  const scope = { ...outer, depth: 2 };
  const { draw, kernel } = scope;
  const writes = kernel.features.objects === 'captured' && !kernel.features.pure;
  const [records, lists] = [named(scope, 'record'), named(scope, 'list')];
  const name = kernel.fresh('o');
  const assign = (target: string): Made => [[`${target} ${draw.pick(['=', '=', '+=', '*=', '|='])} ${number(scope)};`]];
  const inLoop = (): Scope => ({
    ...withNumbers(scope, name),
    nesting: scope.nesting - 1,
    loops: scope.loops + 1,
    jumps: [...scope.jumps, 'break', 'continue'],
  });
  return draw.oneOf<Made>(
    [4, () => [[`let ${name} = ${record(scope)};`], { name, type: 'record' }]],
    [2, () => [[`const ${name} = ${list(scope)};`], { name, type: 'list' }]],
    [2, () => destructuring(scope)],
    [
      records.length > 0 && 6,
      () => assign(`${draw.pick(records)}.${draw.pick(['x', 'y', 'x', 'y', 'x', 'y', 'sum'])}`),
    ],
    [records.length > 0 && 3, () => [[`${draw.pick(records)} = ${record(scope)};`]]],
    [lists.length > 0 && 6, () => [[listChange(scope, draw.pick(lists))]]],
    [
      scope.nesting > 0 && scope.loops < 2 && 2,
      () => [braced(`for (const ${name} of ${list(scope)})`, block(inLoop()))],
    ],
    [writes && 3, () => assign(`bodies[i].${draw.pick(['x', 'y'])}`)],
    [writes && 3, () => assign(kernel.features.dependent ? `written[${indexInto(scope)[0]}]` : 'written[i]')],
    [writes && 1, () => assign(`rows[i][${slot(scope)}]`)],
    [writes && 0.3, () => [[`written.push(${number(scope)});`]]],
    [!kernel.features.pure && 2.5, () => [[`made[i] = ${escaping(scope)};`]]],
  );
}
