/** Lowers a loop's body to IR, with every call inlined. */
import type { Kernel } from '../ir/ir';
import { pruneUnused } from '../ir/prune';
import { tooLarge, Unsupported } from '../obstacle';
import type { FunctionShape, World } from '../world';
import { BUILTINS } from './builtins';
import { throwAt, unsupported, type Call, type Context } from './context';
import { evaluate } from './expressions';
import { Flow } from './flow';
import { withLibrary } from './library';
import { parseFunction, type ParsedFunction } from './parse';
import { bindPattern } from './patterns';
import { lowerStatements } from './statements';
import { literal, scalar, type Closure, type JsValue } from './values';
import { enterScope, fromShape, hoistFunctions } from './variables';

const DEEPEST_CALL = 32;

function inline(caller: Context, { node, context }: Closure, call: Call, identity: object): JsValue {
  if (node.async || node.generator) throw unsupported(caller, call.node, 'calls an async or generator function');
  if (caller.calls.includes(identity)) throw unsupported(caller, call.node, 'is recursive', 'write it as a loop');
  if (caller.calls.length >= DEEPEST_CALL) throw tooLarge(`nests calls over ${DEEPEST_CALL} deep`);
  const nothing = literal(caller.builder, undefined);
  return caller.flow.block((exit) => {
    const receiver = node.type === 'ArrowFunctionExpression' ? context.receiver : call.receiver;
    const cx = enterScope({ ...context, receiver, targets: [], exit, calls: [...caller.calls, identity] }, node);
    node.params.forEach((param, k) => bindPattern(cx, param, true, () => call.args[k] ?? nothing));
    hoistFunctions(cx, node);
    if (node.body.type !== 'BlockStatement') return evaluate(cx, node.body);
    lowerStatements(cx, node.body.body);
    return nothing;
  });
}

export function lower(given: World): Kernel {
  const world = withLibrary(given);
  const { body } = world;
  if (body.kind !== 'function') {
    throw new Unsupported('the body is a bound or built-in function, or a proxy', 'pass a plain function');
  }
  const parsedBySource = new Map<string, ParsedFunction>();
  const parsedOf = ({ source }: FunctionShape): ParsedFunction => {
    if (!parsedBySource.has(source)) parsedBySource.set(source, parseFunction(source));
    return parsedBySource.get(source)!;
  };

  function invoke(cx: Context, call: Call): JsValue {
    const { callee, node } = call;
    if (callee.kind === 'closure') return inline(cx, callee, call, callee);
    if (callee.kind === 'function') {
      const parsed = parsedOf(callee);
      const context = { ...cx, parsed, owner: callee.reference, cells: new Map(), receiver: undefined };
      return inline(cx, { kind: 'closure', node: parsed.node, context }, call, callee);
    }
    if (callee.kind !== 'builtin') return throwAt(cx, node);
    const builtin = BUILTINS.get(callee.name);
    if (!builtin)
      throw unsupported(
        cx,
        node,
        'calls a bound or built-in function that cannot be compiled',
        'work out its result before the loop',
      );
    return builtin(cx, call);
  }

  const flow = new Flow();
  const { builder } = flow;
  const parsed = parsedOf(body);
  const cx: Context = {
    world,
    flow,
    builder,
    parsed,
    owner: body.reference,
    cells: new Map(),
    receiver: undefined,
    targets: [],
    exit: builder.root,
    calls: [],
    evaluate,
    invoke,
  };
  const indices = Array.from({ length: world.dimensions }, (_, dimension) => scalar(builder, builder.item(dimension)));
  const params = parsed.node.params.slice(world.dimensions);
  const args = params.slice(0, world.args.length).map((param, k) => fromShape(cx, param, world.args[k]));
  invoke(cx, { node: parsed.node, callee: body, receiver: undefined, args: [...indices, ...args] });
  return pruneUnused(builder.finish());
}
