/** A function that calls itself only as its last act is a plain loop over its arguments. */
import type * as ES from 'estree';
import type { Call, Context } from './context';
import { DEEPEST_STACK, inputOf, type Body } from './recursion';
import { literal, NEVER, numberIn, scalar, type JsValue } from './values';

/** The expressions whose value is the function's. None is inside a `try`, or a loop. */
function tailsOf(node: ES.Node | null | undefined): ES.Node[] {
  switch (node?.type) {
    case 'BlockStatement':
      return node.body.flatMap(tailsOf);
    case 'SwitchStatement':
      return node.cases.flatMap(({ consequent }) => consequent.flatMap(tailsOf));
    case 'IfStatement':
    case 'ConditionalExpression':
      return [node.consequent, node.alternate].flatMap(tailsOf);
    case 'ReturnStatement':
      return tailsOf(node.argument);
    case 'LogicalExpression':
      return tailsOf(node.right);
    case 'CallExpression':
      return [node];
    default:
      return [];
  }
}

/** `onOtherCall`, which must not return, is told of a call that this form cannot take. */
export function lowerAsLoop(cx: Context, fn: ES.Function, first: Call, body: Body, onOtherCall: () => never): JsValue {
  const { builder, flow } = cx;
  const tails = tailsOf(fn.body);
  const count = 1 + Math.max(first.args.length, fn.params.length);
  return flow.block((exit) => {
    const inputs = Array.from({ length: count }, (_, k) => flow.cell(inputOf(cx, first, k)));
    const depth = flow.cell(literal(builder, 0));
    flow.loop({}, () => {
      flow.block((next) => {
        const recur = (inner: Context, call: Call): JsValue => {
          if (!tails.includes(call.node) || inner.calls.length > cx.calls.length + 1) onOtherCall();
          const deeper = builder.binary('add', numberIn(flow.read(depth), builder), builder.constant(1));
          flow.guess(builder.compare('le', builder.constant(DEEPEST_STACK), deeper));
          flow.write(depth, scalar(builder, deeper));
          inputs.forEach((cell, k) => flow.write(cell, inputOf(cx, call, k)));
          flow.jump(next);
          return NEVER;
        };
        const [receivers, ...args] = inputs.map((cell) => flow.read(cell));
        const result = flow.split(receivers, (receiver) => body({ ...first, receiver, args }, recur));
        flow.jump(exit, undefined, result);
      });
    });
  });
}
