/** Expressions that give numbers, and conditions. Each is safe as an operand. */
import { bigint } from './bigints';
import { binaryNumber } from './binary';
import { anyElement, outputElement } from './indices';
import { maths } from './maths';
import { objectNumber } from './objects';
import { deeper, INPUTS, namesOf, OUTPUTS, type Scope } from './scope';
import { sharedRead } from './sharing';
import { anyNumber, integer, operand, smallInteger } from './values';

const COMPARISONS = ['<', '<=', '>', '>=', '===', '!==', '==', '!='];
const ROUNDINGS = ['Math.floor', 'Math.ceil', 'Math.round', 'Math.trunc'];
const UNARY_FUNCTIONS = ['Math.abs', 'Math.sign', 'Math.clz32', 'Math.sqrt', 'Math.fround', 'Number', ...ROUNDINGS];
const BINARY_FUNCTIONS = ['Math.min', 'Math.max', 'Math.imul'];
const TESTS = ['isNaN', 'isFinite', 'Number.isNaN', 'Number.isFinite', 'Number.isInteger', 'Boolean'];

export function literal({ draw, kernel }: Scope): string {
  return operand(kernel.features.flavour === 'integer' ? integer(draw) : anyNumber(draw));
}

function leaf(scope: Scope): string {
  const { draw, kernel } = scope;
  const locals = namesOf(scope, ({ type }) => type === 'number');
  return draw.oneOf(
    [2, () => draw.pick(['i', 'x', 'y', 'i', 'n', 'w'])],
    [3, () => literal(scope)],
    [7, () => anyElement(scope, draw.pick(INPUTS))],
    [locals.length > 0 && 8, () => draw.pick(locals)],
    [2, () => draw.pick(['u', 'v', 's', 'd', 'm', 'config.u', 'config.twice', 'a.length'])],
    [1, () => outputElement(scope, draw.pick(OUTPUTS))],
    [kernel.features.loose && 2, () => draw.pick(['null', 'undefined', 'true', 'maybe?.[i]', '(maybe?.length ?? 3)'])],
    [kernel.features.habits.length > 0 && 0.15, () => sharedRead(scope)],
    [kernel.features.objects && scope.depth >= 0 && 6, () => objectNumber(deeper(scope))],
  );
}

/** A value whose range is small enough for the analysis to lean on. */
function bounded(scope: Scope): string {
  const { draw } = scope;
  const value = number(scope);
  return draw.pick([
    `(${value} | 0)`,
    `(${value} >>> 0)`,
    `(${value} & ${draw.pick([255, 1, 7, 65535, 0x7fffffff])})`,
    `(${value} >> ${draw.pick([24, 16, 31, 1])})`,
    `((${value} & 7) - 3)`,
    `Math.min(Math.max(${value}, ${literal(scope)}), ${literal(scope)})`,
  ]);
}

function division(scope: Scope): string {
  const { draw } = scope;
  const dividend = number(scope);
  const divisor = draw.oneOf(
    [3, () => literal(scope)],
    [2, () => draw.pick(['s', 'm', 'w', 'u', 'd'])],
    [2, () => number(scope)],
  );
  return draw.oneOf(
    [3, () => `(${dividend} % ${divisor})`],
    [2, () => `${draw.pick(ROUNDINGS)}(${dividend} / ${divisor})`],
    [1, () => `((${dividend} / ${divisor}) | 0)`],
  );
}

function effect(scope: Scope, mutable: readonly string[]): string {
  const name = scope.draw.pick(mutable);
  return scope.draw.oneOf(
    [1, () => scope.draw.pick([`(${name}++)`, `(--${name})`])],
    [1, () => `(${name} ${scope.draw.pick(['=', '+=', '^=', '||=', '&&=', '??='])} ${number(scope)})`],
  );
}

export function number(outer: Scope): string {
  const { draw } = outer;
  const { features } = outer.kernel;
  const { flavour, bigints, loose } = features;
  const scope = deeper(outer);
  const next = (): string => number(scope);
  const infix = (...operators: string[]): string => `(${next()} ${draw.pick(operators)} ${next()})`;
  const [bits, floats] = { integer: [4, 0.1], float: [0.2, 3], mixed: [2, 1.5] }[flavour];
  const functions = namesOf(scope, ({ type }) => type === 'function');
  const mutable = namesOf(scope, ({ type, mutable }) => type === 'number' && mutable);
  return draw.part('number', () => {
    if (outer.depth <= 0) return draw.oneOf([1, () => leaf(outer)]);
    return draw.oneOf(
      [7, () => leaf(outer)],
      [7, () => infix('+', '-', '*')],
      [bits, () => infix('&', '|', '^', '<<', '>>', '>>>')],
      [bits, () => bounded(scope)],
      [floats, () => infix('/')],
      [floats, () => `Math.fround${infix('+', '-', '*', '/')}`],
      [2, () => division(scope)],
      [1.5, () => `(${draw.pick(['-', '~', '+', '-', '~~'])}${next()})`],
      [1 + floats, () => `${draw.pick(UNARY_FUNCTIONS)}(${next()})`],
      [2, () => `${draw.pick(BINARY_FUNCTIONS)}(${next()}, ${next()})`],
      [0.3, () => `(${next()} ** 2)`],
      [2, () => `(${condition(scope)} ? ${next()} : ${next()})`],
      [1, () => infix('||', '&&', '??')],
      [0.5, () => (loose ? condition(scope) : `(+${condition(scope)})`)],
      [functions.length > 0 && 5, () => `${draw.pick(functions)}(${next()}, ${next()})`],
      [mutable.length > 0 && 0.5, () => effect(scope, mutable)],
      [bigints && 3, () => `Number(${bigint(scope)})`],
      [features.maths && 4, () => maths(scope)],
      [features.binary && 4, () => binaryNumber(scope)],
      [features.objects && 4, () => objectNumber(scope)],
    );
  });
}

const BORDER_TESTS = [
  'x > 0',
  'x === 0',
  'x < w - 1',
  'x >= w - 2',
  'x > 0 && x < w - 1 && y > 0 && y < h - 1',
  'x === 0 || y === 0 || x === w - 1 || y === h - 1',
  'i < 2 || i >= n - 2',
  'i + 1 < n',
  'i !== n - 1',
  'i - d >= 0',
  'i < a.length',
];

export function condition(outer: Scope): string {
  const { draw } = outer;
  const { bigints, loose } = outer.kernel.features;
  const scope = deeper(outer);
  const compare = (left: string, right: string): string => `(${left} ${draw.pick(COMPARISONS)} ${right})`;
  const nests = outer.depth > 0;
  return draw.part('condition', () =>
    draw.oneOf(
      [2, () => `(${draw.pick(['(i & 1) === 0', 'i % 3 === 1', 'i % 7 < 3', 'i > n / 2', 'y & 1'])})`],
      [3, () => `(${draw.pick(BORDER_TESTS)})`],
      [4, () => compare(number(scope), number(scope))],
      [4, () => compare(number(scope), draw.chance(0.5) ? literal(scope) : operand(smallInteger(draw)))],
      [1, () => `(${draw.pick(['!', '!!'])}${number(scope)})`],
      [1, () => `${draw.pick(TESTS)}(${number(scope)})`],
      [0.5, () => `(${number(scope)} ${draw.pick(['=== undefined', '!= null', '!== null'])})`],
      [0.5, () => `(1 / ${number(scope)} < 0)`],
      [loose && 1, () => draw.pick(['flag', '(maybe !== null)', `(typeof ${number(scope)} === 'number')`])],
      [nests && 2, () => `(${condition(scope)} ${draw.pick(['&&', '||'])} ${condition(scope)})`],
      [nests && 0.5, () => `(!${condition(scope)})`],
      [nests && bigints && 5, () => compare(bigint(scope), draw.chance(0.3) ? number(scope) : bigint(scope))],
    ),
  );
}
