/** In each arm of a test of a variable's type, the variable has only the kinds that lead there. */
import type * as ES from 'estree';
import { constantOf } from '../ir/ir';
import type { Context } from './context';
import { toBoolean } from './conversions';
import { narrowed, only, type JsValue, type Simple } from './values';

type Arm = () => JsValue | void;

/** The operand of `typeof x === '…'`, `x instanceof C` or `Array.isArray(x)`. Such a test can be lowered again. */
function subjectOf(cx: Context, test: ES.Node): ES.Node | undefined {
  if (test.type === 'UnaryExpression') return test.operator === '!' ? subjectOf(cx, test.argument) : undefined;
  if (test.type === 'CallExpression') {
    const { callee, arguments: args } = test;
    if (callee.type !== 'MemberExpression' || callee.object.type !== 'Identifier' || args.length !== 1)
      return undefined;
    if (cx.parsed.locals.has(callee.object) || callee.computed) return undefined;
    const owner = cx.world.variable(cx.owner, callee.object.name, cx.parsed.freeNames);
    const method = owner.kind === 'builtin' && cx.world.own(owner.reference, (callee.property as ES.Identifier).name);
    return method && method.kind === 'builtin' && method.name === 'Array.isArray' ? args[0] : undefined;
  }
  if (test.type !== 'BinaryExpression') return undefined;
  const { left, operator, right } = test;
  if (operator === 'instanceof') return right.type === 'Identifier' ? left : undefined;
  const isTypeOf = left.type === 'UnaryExpression' && left.operator === 'typeof' && right.type === 'Literal';
  return isTypeOf && /^[=!]==?$/.test(operator) ? left.argument : undefined;
}

/** The arm that runs when the test's truth is `truth`. */
export function knowing(cx: Context, test: ES.Expression, truth: boolean, arm: Arm): Arm {
  const { builder, flow } = cx;
  return () => {
    const subject = subjectOf(cx, test);
    const variable = subject && cx.parsed.locals.get(subject);
    const cell = variable && cx.cells.get(variable);
    const before = cell && flow.read(cell);
    if (!before || before.length < 2 || before.some(({ is }) => is.kind === 'absent' || is.kind === 'unknown'))
      return arm();
    const leadsHere = (is: Simple): boolean => {
      flow.write(cell, only(builder, is));
      return constantOf(toBoolean(cx, test, cx.evaluate(cx, test))) !== !truth;
    };
    const here = narrowed(builder, before, leadsHere);
    flow.write(cell, here);
    const result = arm();
    // A variable that is not assigned need not be merged.
    if (!variable.references.some((use) => use.isWrite() && !use.init)) flow.write(cell, before);
    return result;
  };
}
