/** The functions of `Math` that come from the maths library. */
import type * as ES from 'estree';
import { constantOf, type Value } from '../ir/ir';
import { unsupported, type Context } from './context';
import { toNumber } from './conversions';
import { callLibrary } from './library';
import { scalar } from './values';

export function mathFunction(cx: Context, node: ES.Node, name: string, operands: readonly Value[]): Value {
  const recipe = cx.world.recipe(name);
  if (!recipe) {
    throw unsupported(
      cx,
      node,
      `needs Math.${name}, whose bits in this V8 cannot be matched`,
      'work it out before the loop',
    );
  }
  const args = operands.map((operand) => scalar(cx.builder, operand));
  return toNumber(cx, node, callLibrary(cx, node, recipe.method, args));
}

/** Every V8 gives a square exactly. */
export function power(cx: Context, node: ES.Node, base: Value, exponent: Value): Value {
  const [x, y] = [constantOf(base), constantOf(exponent)];
  if (x !== undefined && y !== undefined) return cx.builder.constant((x as number) ** (y as number));
  return y === 2 ? cx.builder.binary('mul', base, base) : mathFunction(cx, node, 'pow', [base, exponent]);
}
