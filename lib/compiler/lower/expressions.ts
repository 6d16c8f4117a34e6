import type * as ES from 'estree';
import type { Block } from '../ir/ir';
import { UNDECLARED, type Captured } from '../world';
import { known, unsupported, type Context } from './context';
import { toBoolean, whereNullish, withNumeric, withoutNullish } from './conversions';
import { evaluateList } from './iteration';
import { arrayLiteral, keyOf, objectLiteral, templateLiteral } from './literals';
import { prototypeOf, readInherited, readMember } from './members';
import { binaryOperator, unaryOperator } from './operators';
import { assignable, bindPattern } from './patterns';
import { fromShape } from './shapes';
import { literal, NEVER, only, scalar, UNDEFINED, union, type JsValue, type Simple } from './values';
import { knowing } from './type-tests';
import { closureOf, readInitialised, readVariable } from './variables';

/** Jumps if the expression's truth is `truth`. Each comparison gets its own jump, for the range analysis to learn from. */
export function jumpIf(cx: Context, node: ES.Expression, truth: boolean, target: Block): void {
  if (node.type === 'UnaryExpression' && node.operator === '!') return jumpIf(cx, node.argument, !truth, target);
  if (node.type !== 'LogicalExpression' || node.operator === '??') {
    const condition = toBoolean(cx, node, evaluate(cx, node));
    return void cx.flow.jump(target, truth ? condition : cx.builder.not(condition));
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

function shortCircuit(cx: Context, node: ES.Node, operator: string, left: JsValue, right: () => JsValue): JsValue {
  const { builder, flow } = cx;
  // An object is always true, and a boolean that decides is known, which keeps both out of the result.
  const keep = (is: Simple): Simple[] => {
    if (is.kind === 'boolean' && operator !== '??') return [literal(builder, operator === '||')[0].is];
    return operator !== '&&' || !('reference' in is || 'born' in is || is.kind === 'row') ? [is] : [];
  };
  const kept = (): JsValue => {
    const cases = left.flatMap(({ when, is }) => keep(is).map((simple) => ({ when, is: simple })));
    return operator === '&&' ? union(builder, cases) : withoutNullish(cx, cases);
  };
  if (operator === '||') return flow.when(toBoolean(cx, node, left), kept, right);
  return flow.when(operator === '&&' ? toBoolean(cx, node, left) : whereNullish(cx, node, left), right, kept);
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
    return shortCircuit(cx, node, operator, before, () => assign(evaluate(cx, node.right)));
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

function receiverOf(cx: Context, node: ES.Node): JsValue {
  return cx.self ? readInitialised(cx, node, cx.self) : fromShape(cx, node, cx.world.receiver(cx.owner));
}

/** One link of an optional chain. `chain` is the block that a missing value leaves. */
function link(cx: Context, node: ES.Node, chain: Block | undefined): JsValue {
  if (node.type === 'MemberExpression') return member(cx, node, chain, (value) => value);
  return node.type === 'CallExpression' ? call(cx, node, chain) : evaluate(cx, node as ES.Expression);
}

function unlessMissing(
  cx: Context,
  node: ES.SimpleCallExpression | ES.MemberExpression,
  value: JsValue,
  chain: Block | undefined,
): JsValue {
  if (!node.optional) return known(cx, node, value);
  cx.flow.jump(chain!, whereNullish(cx, node, value), only(cx.builder, UNDEFINED));
  return withoutNullish(cx, known(cx, node, value));
}

type Use = (value: JsValue, owner: Simple, home?: Captured) => JsValue;

function member(cx: Context, node: ES.MemberExpression, chain: Block | undefined, use: Use): JsValue {
  const { object, property } = node;
  if (object.type !== 'Super') {
    const owners = unlessMissing(cx, node, link(cx, object, chain), chain);
    const key = keyOf(cx, property, node.computed);
    return cx.flow.split(owners, (owner) => readMember(cx, node, owner, key, (value, home) => use(value, owner, home)));
  }
  if (!cx.home || node.computed) throw unsupported(cx, node, 'is in a method that has been moved from its class');
  const parent = prototypeOf(cx, node, cx.home);
  const { name } = property as ES.Identifier;
  return cx.flow.split(receiverOf(cx, node), (owner) =>
    readInherited(cx, node, parent, name, owner, (value, home) => use(value, owner, home)),
  );
}

function call(cx: Context, node: ES.SimpleCallExpression, chain: Block | undefined): JsValue {
  const apply = (value: JsValue, receiver?: Simple, home?: Captured): JsValue => {
    const callees = unlessMissing(cx, node, value, chain);
    const args = evaluateList(cx, node.arguments);
    return cx.flow.split(callees, (callee) => cx.invoke(cx, { node, callee, receiver, args, home }));
  };
  const { callee } = node;
  if (callee.type === 'Super') {
    return cx.construction!.callSuper!({ node, callee: UNDEFINED, args: evaluateList(cx, node.arguments) });
  }
  return callee.type === 'MemberExpression' ? member(cx, callee, chain, apply) : apply(link(cx, callee, chain));
}

function construct(cx: Context, node: ES.NewExpression): JsValue {
  const callees = known(cx, node, evaluate(cx, node.callee as ES.Expression));
  const args = evaluateList(cx, node.arguments);
  return cx.flow.split(callees, (callee) => cx.invoke(cx, { node, callee, args, target: callee }));
}

function unary(cx: Context, node: ES.UnaryExpression): JsValue {
  const { argument } = node;
  if (node.operator === 'typeof' && argument.type === 'Identifier' && !cx.parsed.locals.has(argument)) {
    const shape = cx.world.variable(cx.owner, argument.name, cx.parsed.freeNames);
    if (shape.kind === 'opaque' && shape.obstacle.cause === UNDECLARED) return literal(cx.builder, 'undefined');
  }
  return unaryOperator(cx, node, evaluate(cx, argument));
}

export function evaluate(cx: Context, node: ES.Expression): JsValue {
  const { builder, flow } = cx;
  if (!builder.reachable) return NEVER;
  cx.findings.step();
  switch (node.type) {
    case 'Literal':
      if ('regex' in node) break;
      return literal(builder, node.value);
    case 'TemplateLiteral':
      return templateLiteral(cx, node);
    case 'Identifier':
      return readVariable(cx, node);
    case 'ThisExpression':
      return receiverOf(cx, node);
    case 'MetaProperty':
      if (!cx.self) break;
      return only(builder, cx.construction?.target ?? UNDEFINED);
    case 'UnaryExpression':
      return unary(cx, node);
    case 'BinaryExpression':
      return binaryOperator(
        cx,
        node,
        node.operator,
        evaluate(cx, node.left as ES.Expression),
        evaluate(cx, node.right),
      );
    case 'LogicalExpression':
      return shortCircuit(cx, node, node.operator, evaluate(cx, node.left), () => evaluate(cx, node.right));
    case 'ConditionalExpression':
      return flow.branch(
        (otherwise) => jumpIf(cx, node.test, false, otherwise),
        knowing(cx, node.test, true, () => evaluate(cx, node.consequent)),
        knowing(cx, node.test, false, () => evaluate(cx, node.alternate)),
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
    case 'NewExpression':
      return construct(cx, node);
    case 'ChainExpression':
      return flow.block((chain) => link(cx, node.expression, chain));
    case 'ArrowFunctionExpression':
    case 'FunctionExpression':
      return closureOf(cx, node);
    case 'ArrayExpression':
      return arrayLiteral(cx, node);
    case 'ObjectExpression':
      return objectLiteral(cx, node);
  }
  throw unsupported(cx, node, 'cannot be compiled');
}
