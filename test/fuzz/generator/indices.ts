/**
 * Element accesses. Whatever the range is, a body has the flat index `i` of `n`, the column `x` of `w` and the row `y`
 * of `h`. The captures `s` and `d` are a stride and an offset, which are nearly always small.
 */
import { number } from './numbers';
import { deeper, type ArrayName, type Output, type Scope } from './scope';

type Reach = readonly [index: string, length: string];

const plus = (text: string, by: number): string => (by === 0 ? text : `${text} ${by < 0 ? '-' : '+'} ${Math.abs(by)}`);

/** A neighbour along one axis, with one of the usual ways to treat the border. */
function neighbour({ draw, variables }: Scope, at: string, count: string): string {
  const counter = variables.findLast(({ limit }) => limit)?.name;
  const moved = draw.oneOf(
    [4, () => plus(at, draw.pick([1, -1, 2, -2, 0, -3]))],
    [1, () => `${at} + d`],
    [counter !== undefined && 4, () => plus(`${at} + ${counter}`, -draw.below(3))],
  );
  return draw.pick([
    `(${moved})`,
    `Math.min(Math.max(${moved}, 0), ${count} - 1)`,
    `Math.max(0, Math.min(${count} - 1, ${moved}))`,
    `((${moved} + ${count}) % ${count})`,
    `((${moved}) % ${count})`,
    `(${moved} < 0 ? 0 : ${moved} >= ${count} ? ${count} - 1 : ${moved})`,
    `(${at} === 0 ? ${count} - 1 : ${at} - 1)`,
    `(${at} < ${count} - 1 ? ${at} + 1 : 0)`,
    `Math.abs(${moved})`,
  ]);
}

function strided({ draw }: Scope): Reach {
  const stride = draw.pick([2, 3, 4, 5, 8, 9]);
  const at = draw.pick(['i', 'i', 'i', '(n - 1 - i)']);
  return draw.chance(0.25)
    ? [plus(`${at} * s`, draw.below(2)), 'n * s']
    : [plus(`${at} * ${stride}`, draw.below(stride)), `n * ${stride}`];
}

function counted(scope: Scope): Reach {
  const { name, limit } = scope.draw.pick(scope.variables.filter(({ limit }) => limit));
  return scope.draw.pick<Reach>([
    [name, limit!],
    [`i * ${limit} + ${name}`, `n * ${limit}`],
    [`${name} * w + x`, `w * ${limit}`],
    [`y * ${limit} + ${name}`, `h * ${limit}`],
    [`i + ${name}`, `n + ${limit} - 1`],
    [`${limit} - 1 - ${name}`, limit!],
  ]);
}

function computed(scope: Scope): Reach {
  const value = number(deeper(scope));
  return scope.draw.pick<Reach>([
    [`${value} & 15`, '16'],
    [`${value} & 255`, '256'],
    [`(${value} >>> 0) % n`, 'n'],
    [`${value} % 7`, '7'],
    [`Math.min(Math.max(${value} | 0, 0), n - 1)`, 'n'],
    [`+${value}`, 'n'],
  ]);
}

function gathered(scope: Scope): Reach {
  scope.kernel.needs('idx', 'n');
  return [scope.draw.pick(['idx[i]', 'idx[i] | 0', 'idx[x] + 1']), 'n'];
}

const PLAIN: readonly Reach[] = [
  ['n - 1 - i', 'n'],
  ['x', 'w'],
  ['y', 'h'],
  ['x * h + y', 'n'],
  ['y * w + (w - 1 - x)', 'n'],
  ['i + d', 'n + d'],
  ['i + 1', 'n + 1'],
  ['i - 1', 'n'],
  ['i >> 1', '(n + 1) >> 1'],
  ['i ^ 1', 'n'],
  ['i % 5', '5'],
  ['i / 2', 'n'],
  ['-i', 'n'],
  ['0', '1'],
  ['d', 'd + 1'],
];

export function indexInto(scope: Scope): Reach {
  const { draw } = scope;
  return draw.part('index', () =>
    draw.oneOf<Reach>(
      [8, () => ['i', 'n']],
      [4, () => draw.pick(PLAIN)],
      [3, () => strided(scope)],
      [2, () => [neighbour(scope, 'i', 'n'), 'n']],
      [2, () => [`${draw.chance(0.5) ? neighbour(scope, 'y', 'h') : 'y'} * w + ${neighbour(scope, 'x', 'w')}`, 'n']],
      [scope.variables.some(({ limit }) => limit) && 12, () => counted(scope)],
      [1, () => gathered(scope)],
      [scope.depth > 0 && 1.5, () => computed(scope)],
    ),
  );
}

export function anyElement(scope: Scope, array: ArrayName): string {
  const [index, length] = indexInto(scope);
  scope.kernel.needs(array, length);
  return `${array}[${index}]`;
}

/** The item's own element in the given channel. */
export function channelOf({ kernel }: Scope, array: Output, channel: number | string): string {
  const { stride, first } = kernel.layouts[array];
  kernel.needs(array, `n * ${stride}`);
  return `${array}[${channel === 0 ? first : `${first} + ${channel}`}]`;
}

/** An element of an output: one of the item's own, unless the kernel is to have dependences. */
export function outputElement(scope: Scope, array: Output): string {
  const { draw, kernel } = scope;
  if (kernel.features.dependent && draw.chance(0.4)) return anyElement(scope, array);
  return channelOf(scope, array, draw.below(Number(kernel.layouts[array].stride) || 1));
}
