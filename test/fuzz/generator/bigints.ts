/** Expressions that give BigInts. Each is safe as an operand. */
import { anyElement, outputElement } from './indices';
import { condition, number } from './numbers';
import { BIG_INPUTS, deeper, namesOf, type Scope } from './scope';
import { anyBigInt, operand } from './values';

const WIDTHS = [64, 64, 64, 32, 1, 8, 53, 63, 65, 127, 128, 129, 200, 256];
const SHIFTS = ['1n', '7n', '31n', '32n', '33n', '63n', '64n', '65n', '127n', '130n', '0n', '(-3n)'];

export function truncated({ draw }: Scope, value: string): string {
  return `BigInt.${draw.pick(['asIntN', 'asUintN'])}(${draw.pick(WIDTHS)}, ${value})`;
}

/** What would throw is made safe, except now and then in a kernel that is to throw. */
function risks({ draw, kernel }: Scope): boolean {
  return kernel.features.throws && draw.chance(0.4);
}

function element(scope: Scope, access: string): string {
  return access.endsWith('[i]') || risks(scope) ? access : `(${access} ?? 3n)`;
}

function leaf(scope: Scope): string {
  const { draw } = scope;
  const locals = namesOf(scope, ({ type }) => type === 'bigint');
  return draw.oneOf(
    [3, () => operand(anyBigInt(draw))],
    [6, () => element(scope, anyElement(scope, draw.pick(BIG_INPUTS)))],
    [locals.length > 0 && 6, () => draw.pick(locals)],
    [2, () => draw.pick(['BigInt(i)', 'g'])],
    [1, () => element(scope, outputElement(scope, 'big'))],
  );
}

/** Counts stay small, as V8 would really build the numbers. */
function shift(scope: Scope): string {
  const { draw } = scope;
  const count = draw.oneOf(
    [3, () => draw.pick(SHIFTS)],
    [1, () => `(${bigint(scope)} ${draw.pick(['& 63n', '& 255n', '% 70n'])})`],
  );
  return `(${bigint(scope)} ${draw.pick(['>>', '<<'])} ${count})`;
}

export function bigint(outer: Scope): string {
  const { draw } = outer;
  const scope = deeper(outer);
  const next = (): string => bigint(scope);
  const divisor = (): string => (risks(scope) ? next() : `(${next()} ${draw.pick(['| 1n', '|| 7n'])})`);
  return draw.part('bigint', () => {
    if (outer.depth <= 0) return draw.oneOf([1, () => leaf(outer)]);
    return draw.oneOf(
      [5, () => leaf(outer)],
      [5, () => `(${next()} ${draw.pick(['+', '-', '*'])} ${next()})`],
      [3, () => `(${next()} ${draw.pick(['&', '|', '^'])} ${next()})`],
      [2, () => `(${next()} ${draw.pick(['%', '/'])} ${divisor()})`],
      [2, () => shift(scope)],
      [3, () => truncated(scope, next())],
      [1, () => `(${draw.pick(['-', '~'])}${next()})`],
      [0.3, () => `(${next()} ** ${draw.pick(['2n', '3n', '0n'])})`],
      [1, () => `(${condition(scope)} ? ${next()} : ${next()})`],
      [1.5, () => `BigInt(${number(scope)}${risks(scope) ? '' : draw.pick([' | 0', ' >>> 0'])})`],
    );
  });
}
