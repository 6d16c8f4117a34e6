/** State that all items write: counters, extremes, flags, histograms, scatters, temporaries and scratch arrays. */
import { bigint } from './bigints';
import type { Choices } from '../choices';
import { condition, number } from './numbers';
import { declare, type Made, type Scope } from './scope';
import { braced } from './source';

const SCALARS = ['count', 'best', 'stats.total', 'stats.peak', 'cell[0]', 'cell[1]'];
const HISTOGRAMS = ['hist', 'hist', 'hist', 'bins'];
const UPDATES = ['count', 'add', 'wrap', 'bits', 'extreme', 'pick', 'last', 'any'] as const;

/** A place that is mostly updated in one way, as a mixture of ways can only run in order. */
export interface Habit {
  readonly place: string;
  readonly update: (typeof UPDATES)[number];
  /** Chooses among the forms of the update. */
  readonly form: number;
}

export function anyHabit(draw: Choices): Habit {
  const place = draw.pick(draw.chance(0.4) ? HISTOGRAMS : SCALARS);
  return { place, update: draw.pick(UPDATES), form: draw.below(24) };
}

function bin(scope: Scope, array: string): string {
  const { draw } = scope;
  scope.kernel.needs('idx', 'n');
  const index = draw.oneOf(
    [2, () => draw.pick(['i % 7', 'idx[i]', 'x & 15', 'i >> 2', 'y', '(i * 7) % n'])],
    [3, () => `${number(scope)} & ${draw.pick(['15', '255', '3', '511'])}`],
    [1, () => `(${number(scope)} >>> 0) % ${array}.length`],
    [0.5, () => `Math.floor(${number(scope)} / 4)`],
  );
  return `${array}[${index}]`;
}

function update(outer: Scope, { place: name, update, form }: Habit): string {
  const scope = { ...outer, depth: 1 };
  const { draw } = scope;
  const place = HISTOGRAMS.includes(name) ? bin(scope, name) : name;
  const value = number(scope);
  const whole = (): string => draw.pick([`(${value} & 255)`, `(${value} | 0)`, `(${value} >>> 0)`, 'i', 's', value]);
  const tests = ['>', '<', '>=', '<='];
  const forms: Record<Habit['update'], () => string[]> = {
    count: () => [`${place}++;`, `${place} += 1;`, `--${place};`, `${place} += ${condition(scope)} ? 1 : 0;`],
    add: () => [`${place} += ${whole()};`, `${place} -= ${whole()};`, `${place} = ${whole()} + ${place};`],
    wrap: () => [
      `${place} = (${place} + ${whole()}) | 0;`,
      `${place} = (${place} + ${whole()}) >>> 0;`,
      `${place} = Math.imul(${place}, ${value} | 1);`,
    ],
    bits: () => ['^=', '|=', '&='].map((operator) => `${place} ${operator} ${value};`),
    extreme: () =>
      ['max', 'min'].map((which) => `${place} = Math.${which}(${place}, ${draw.chance(0.5) ? value : whole()});`),
    pick: () =>
      tests.flatMap((test) => [
        `{ const value = ${value}; if (value ${test} ${place}) ${place} = value; }`,
        `{ const value = ${value}; ${place} = ${place} ${test} value ? ${place} : value; }`,
      ]),
    last: () => [`${place} = ${value};`, `${place} = i;`],
    any: () => ['+=', '*=', '||='].map((operator) => `${place} ${operator} ${value};`),
  };
  const made = forms[update]();
  return made[form % made.length];
}

/** The indices may or may not be distinct. */
function scatter(scope: Scope): string {
  scope.kernel.needs('idx', 'n');
  return `targets[idx[i]] ${scope.draw.pick(['=', '=', '*='])} ${number({ ...scope, depth: 1 })};`;
}

function flag(scope: Scope): string {
  const place = scope.draw.pick(['found', 'stats.ok']);
  const test = condition(scope);
  return scope.draw.pick([
    `if (${test}) ${place} = true;`,
    `if (${test}) ${place} = false;`,
    `${place} ||= ${test};`,
    `${place} &&= ${test};`,
    `${place} = ${place} || ${test};`,
    `${place} = ${test};`,
    `if (${test}) ${place} = !${place};`,
  ]);
}

/** Mostly written before it is read, but an element may be left over from an earlier item. */
function scratch(scope: Scope): Made {
  const { draw, kernel } = scope;
  const [k, name] = [kernel.fresh('k'), kernel.fresh('t')];
  const inner = { ...scope, depth: 1 };
  const counting = declare(inner, { name: k, type: 'number', limit: '4' });
  const count = draw.pick(['4', 'scratch.length', '4', 'm', '3', '(i & 3)']);
  const writes = draw.oneOf(
    [2, () => [0, 1, 2, 3].map((at) => `${draw.chance(0.05) ? 'if (i & 1) ' : ''}scratch[${at}] = ${number(inner)};`)],
    [3, () => braced(`for (let ${k} = 0; ${k} < ${count}; ${k}++)`, [`scratch[${k}] = ${number(counting)};`])],
    [1, () => [`scratch.fill(${number(inner)});`, `scratch[${number(inner)} & 3] += ${number(inner)};`]],
  );
  const reads = draw.oneOf(
    [1, () => [`let ${name} = scratch[${draw.below(4)}] - scratch[${draw.pick(['0', 'i & 3', 'x % 3', 'd'])}];`]],
    [1, () => [`let ${name} = 0;`, `for (let ${k} = 0; ${k} < ${count}; ${k}++) ${name} += scratch[${k}];`]],
  );
  return [[...writes, ...reads], { name, type: 'number', mutable: true }];
}

export function sharedStatement(scope: Scope): Made {
  const { draw, kernel } = scope;
  const { habits, bigints } = kernel.features;
  const guarded = (statement: string): Made => [
    [draw.chance(0.3) ? `if (${condition(scope)}) ${statement}` : statement],
  ];
  const temporary = (name: string): Made => [[`${name} = ${number(scope)};`], { name, type: 'number', mutable: true }];
  return draw.oneOf<Made>(
    [10, () => guarded(update(scope, draw.pick(habits)))],
    [0.5, () => guarded(update(scope, { ...anyHabit(draw), place: draw.pick(habits).place }))],
    [1.5, () => [[flag(scope)]]],
    [1.5, () => temporary(draw.pick(['temp', 'stats.temp']))],
    [2, () => scratch(scope)],
    [1.5, () => guarded(scatter(scope))],
    [
      bigints && 4,
      () => guarded(`${draw.pick(['bigCell[0]', 'bigTotal'])} ${draw.pick(['+=', '^=', '-='])} ${bigint(scope)};`),
    ],
  );
}

/** Seeing shared state half way makes the order matter. */
export const sharedRead = ({ draw }: Scope): string =>
  draw.pick([...SCALARS, 'temp', 'scratch[1]', 'hist[1]', '(+found)']);
