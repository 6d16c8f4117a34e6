import type * as ES from 'estree';
import type { Block } from '../ir/ir';
import { unsupported, type Context } from './context';
import { toBoolean, whereNullish, withNumeric, withoutNullish } from './conversions';
import { readMember } from './members';
import { binaryOperator, unaryOperator } from './operators';
import { assignable, bindPattern, keyOf } from './patterns';
import { literal, NEVER, only, scalar, UNDEFINED, type JsValue, type Simple } from './values';
import { readVariable } from './variables';

/** Jumps if the expression's truth is `truth`. Each comparison gets its own jump, for the range analysis to learn from. */
export function jumpIf(cx: Context, node: ES.Expression, truth: boolean, target: Block): void {
  if (node.type === 'UnaryExpression' && node.operator === '!') return jumpIf(cx, node.argument, !truth, target);
  if (node.type !== 'LogicalExpression' || node.operator === '??') {
    const condition = toBoolean(cx, evaluate(cx, node));
    return cx.flow.jump(target, truth ? condition : cx.builder.not(condition));
  }
  if ((node.operator === '||') === truth) {
    jumpIf(cx, node.left, truth, target);
    jumpIf(cx, node.right, truth, target);
    return;
  }
  cx.flow.block((skip) => {
    jumpIf(cx, node.left, !truth, skip);
    jumpIf(cx, node.right, truth, target);
  });
}

function shortCircuit(cx: Context, operator: string, left: JsValue, right: () => JsValue): JsValue {
  const kept = (): JsValue => (operator === '&&' ? left : withoutNullish(cx, left));
  if (operator === '||') return cx.flow.when(toBoolean(cx, left), kept, right);
  return cx.flow.when(operator === '&&' ? toBoolean(cx, left) : whereNullish(cx, left), right, kept);
}

function assignment(cx: Context, node: ES.AssignmentExpression): JsValue {
  if (node.operator === '=') {
    let value = NEVER;
    bindPattern(cx, node.left, false, () => (value = evaluate(cx, node.right)));
    return value;
  }
  const operator = node.operator.slice(0, -1);
  const target = assignable(cx, node.left);
  const before = target.read();
  const assign = (value: JsValue): JsValue => {
    target.write(value);
    return value;
  };
  if (operator === '&&' || operator === '||' || operator === '??') {
    return shortCircuit(cx, operator, before, () => assign(evaluate(cx, node.right)));
  }
  return assign(binaryOperator(cx, node, operator, before, evaluate(cx, node.right)));
}

function update(cx: Context, node: ES.UpdateExpression): JsValue {
  const { builder } = cx;
  const target = assignable(cx, node.argument);
  return withNumeric(cx, node, target.read(), (before) => {
    const one = builder.constant(before.type === 'bigint' ? 1n : 1);
    const after = scalar(builder, builder.binary(node.operator === '++' ? 'add' : 'sub', before, one));
    target.write(after);
    return node.prefix ? after : scalar(builder, before);
  });
}

/** One link of an optional chain. `chain` is the block that a missing value leaves. */
function link(cx: Context, node: ES.Node, chain: Block | undefined): JsValue {
  if (node.type === 'MemberExpression') return member(cx, node, chain, (value) => value);
  return node.type === 'CallExpression' ? call(cx, node, chain) : evaluate(cx, node as ES.Expression);
}

function unlessMissing(cx: Context, value: JsValue, optional: boolean, chain: Block | undefined): JsValue {
  if (!optional) return value;
  cx.flow.jump(chain!, whereNullish(cx, value), only(cx.builder, UNDEFINED));
  return withoutNullish(cx, value);
}

function member(
  cx: Context,
  node: ES.MemberExpression,
  chain: Block | undefined,
  use: (value: JsValue, owner: Simple) => JsValue,
): JsValue {
  const owners = unlessMissing(cx, link(cx, node.object, chain), node.optional, chain);
  const key = keyOf(cx, node.property, node.computed);
  return cx.flow.split(owners, (owner) => use(readMember(cx, node, owner, key), owner));
}

function call(cx: Context, node: ES.SimpleCallExpression, chain: Block | undefined): JsValue {
  const apply = (value: JsValue, receiver?: Simple): JsValue => {
    const callees = unlessMissing(cx, value, node.optional, chain);
    const args = node.arguments.map((argument) => evaluate(cx, argument as ES.Expression));
    return cx.flow.split(callees, (callee) => cx.invoke(cx, { node, callee, receiver, args }));
  };
  const { callee } = node;
  return callee.type === 'MemberExpression' ? member(cx, callee, chain, apply) : apply(link(cx, callee, chain));
}

export function evaluate(cx: Context, node: ES.Expression): JsValue {
  const { builder, flow } = cx;
  if (!builder.reachable) return NEVER;
  switch (node.type) {
    case 'Literal':
      if ('regex' in node) break;
      return literal(builder, node.value);
    case 'Identifier':
      return readVariable(cx, node);
    case 'ThisExpression':
      if (cx.receiver) return only(builder, cx.receiver);
      throw unsupported(cx, node, 'comes from outside the body', 'read what the body needs into variables first');
    case 'UnaryExpression':
      return unaryOperator(cx, node, evaluate(cx, node.argument));
    case 'BinaryExpression':
      return binaryOperator(
        cx,
        node,
        node.operator,
        evaluate(cx, node.left as ES.Expression),
        evaluate(cx, node.right),
      );
    case 'LogicalExpression':
      return shortCircuit(cx, node.operator, evaluate(cx, node.left), () => evaluate(cx, node.right));
    case 'ConditionalExpression':
      return flow.branch(
        (otherwise) => jumpIf(cx, node.test, false, otherwise),
        () => evaluate(cx, node.consequent),
        () => evaluate(cx, node.alternate),
      );
    case 'SequenceExpression':
      return node.expressions.map((expression) => evaluate(cx, expression)).at(-1)!;
    case 'AssignmentExpression':
      return assignment(cx, node);
    case 'UpdateExpression':
      return update(cx, node);
    case 'MemberExpression':
    case 'CallExpression':
      return link(cx, node, undefined);
    case 'ChainExpression':
      return flow.block((chain) => link(cx, node.expression, chain));
    case 'ArrowFunctionExpression':
    case 'FunctionExpression':
      return only(builder, { kind: 'closure', node, context: cx });
    case 'ArrayExpression':
    case 'ObjectExpression':
    case 'NewExpression':
      throw unsupported(cx, node, 'makes an object', 'keep its parts in separate variables, or in a typed array');
  }
  throw unsupported(cx, node, 'cannot be compiled');
}
