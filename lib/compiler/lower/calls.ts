/** Calls and constructions, which are all inlined. */
import type * as ES from 'estree';
import { tooLarge, Unsupported } from '../obstacle';
import type { Captured, FunctionShape } from '../world';
import { callBuiltin } from './builtins';
import { known, placeOf, throwAt, unsupported, type Call, type Context } from './context';
import { fixedKey } from './literals';
import { makeArray, makeObject, prototypeOfLiteral, writeCell } from './locals';
import { prototypeOf, readProperty } from './members';
import { bindPattern } from './patterns';
import { Recursion, type Body, type Recur } from './recursion';
import { constructReplayably, privateMethods } from './replays';
import { lowerStatements, withTarget } from './statements';
import { nameOfKey } from './states';
import { lowerAsLoop } from './tail-calls';
import {
  ABSENT,
  isNullish,
  isPrimitive,
  MISSING_THIS,
  SLOPPY_THIS,
  literal,
  NEVER,
  only,
  UNDEFINED,
  type Closure,
  type JsValue,
  type Simple,
} from './values';
import { closureOf, enterScope, hoistFunctions, readInitialised } from './variables';

const DEEPEST_CALL = 64;
/** A function is inlined into itself up to these limits, which ends a recursion whose depth is a small constant. */
const DEEPEST_RECURSION = 12;
const MOST_COPIES = 32;

const SLOPPY_ARGUMENT: Simple = {
  kind: 'unknown',
  obstacle: { cause: 'takes from `arguments` a parameter that is assigned', remedy: 'use a rest parameter' },
};

/** A copy that can only be read, since in sloppy mode a write would reach the parameter. */
function makeArguments(cx: Context, node: ES.Function, args: readonly JsValue[]): void {
  const scope = cx.parsed.scopes.acquire(node, true)!;
  const variable = scope.set.get('arguments');
  if (!variable || variable.defs.length > 0 || variable.references.length === 0) return;
  // In sloppy mode an element follows its parameter, if the parameters are plain names.
  const mayFollow = (k: number): boolean => {
    if (k >= node.params.length || node.params.some(({ type }) => type !== 'Identifier')) return false;
    const { defs, references } = cx.parsed.locals.get(node.params[k])!;
    return defs.length > 1 || references.some((use) => use.isWrite());
  };
  const object = makeObject(cx, node, prototypeOfLiteral(cx, node, 'Object'));
  args.forEach((arg, k) =>
    writeCell(cx, node, object, String(k), mayFollow(k) ? only(cx.builder, SLOPPY_ARGUMENT) : arg),
  );
  writeCell(cx, node, object, 'length', literal(cx.builder, args.length));
  writeCell(cx, node, object, 'callee', only(cx.builder, SLOPPY_THIS));
  cx.flow.write(cx.cells.get(variable)!, only(cx.builder, { ...object, isCopy: true, isVague: true }));
}

/** `frame` is the callee's context, with its `this` in place. */
function runBody(frame: Context, node: ES.Function, args: readonly JsValue[]): JsValue {
  const nothing = literal(frame.builder, undefined);
  return withTarget({ ...frame, targets: [] }, 'return', [null], (outer) => {
    const cx = enterScope(outer, node);
    makeArguments(cx, node, args);
    node.params.forEach((param, k) => {
      if (param.type !== 'RestElement') bindPattern(cx, param, true, () => args[k] ?? nothing);
      else bindPattern(cx, param.argument, true, () => only(cx.builder, makeArray(cx, param, args.slice(k))));
    });
    hoistFunctions(cx, node);
    if (node.body.type !== 'BlockStatement') return cx.evaluate(cx, node.body);
    lowerStatements(cx, node.body.body);
    return nothing;
  });
}

function prototypeFor(cx: Context, { node, target }: Call): Captured {
  const [prototype, ...others] = readProperty(cx, node, target!, 'prototype');
  if (others.length > 0 || prototype?.is.kind !== 'object')
    throw unsupported(cx, node, 'is not an ordinary constructor');
  return prototype.is;
}

/** A constructor gives its `this`, unless it returns an object. */
function constructed(cx: Context, node: ES.Node, returned: JsValue, isDerived: boolean): JsValue {
  return cx.flow.split(known(cx, node, returned), (result) => {
    if (!isPrimitive(result)) return only(cx.builder, result);
    return isDerived && result !== UNDEFINED ? throwAt(cx, node) : readInitialised(cx, node, cx.self!);
  });
}

function defineFields(cx: Context, { body }: ES.Class, instance: JsValue): void {
  const members = body.body.filter((member) => member.type !== 'StaticBlock').filter((member) => !member.static);
  const methods = members.filter(
    (member) => member.type === 'MethodDefinition' && member.key.type === 'PrivateIdentifier',
  );
  for (const member of [...methods, ...members.filter(({ type }) => type === 'PropertyDefinition')]) {
    if (member.computed || (member.type === 'MethodDefinition' && member.kind !== 'method')) {
      throw unsupported(cx, member.key, 'is a computed field or a private accessor');
    }
    const key = fixedKey(cx, member);
    const inner = { ...cx, construction: undefined };
    const value =
      member.type === 'MethodDefinition'
        ? closureOf(inner, member.value)
        : member.value
          ? cx.evaluate(inner, member.value)
          : literal(cx.builder, undefined);
    if (member.type === 'MethodDefinition') privateMethods.add(value[0].is as Closure);
    cx.flow.split(instance, (object) => {
      if (object.kind !== 'local') throw unsupported(cx, member, 'is a field of an object from outside the loop');
      if (!key.startsWith('#')) return writeCell(cx, member, object, key, value);
      const definers = cx.findings.definersOf(key, object.prototype);
      if (!definers.includes(cx.parsed.text)) definers.push(cx.parsed.text);
      const declaration = String(definers.indexOf(cx.parsed.text));
      writeCell(cx, member, object, nameOfKey({ name: key, owner: cx.owner, declaration }), value);
      object.isVague = true;
    });
  }
}

function constructClass(caller: Context, frame: Context, node: ES.Class, call: Call): JsValue {
  const { builder, flow } = frame;
  const self = flow.cell(only(builder, ABSENT), node, true);
  const home = prototypeFor(caller, { ...call, target: call.callee });
  const bind = (instance: JsValue): JsValue => {
    if (flow.read(self).some(({ is }) => is !== ABSENT)) throw unsupported(frame, node, 'may call `super` twice');
    flow.write(self, instance);
    defineFields(cx, node, instance);
    return flow.read(self);
  };
  const callSuper = ({ args }: Pick<Call, 'args'>): JsValue => {
    const parent = prototypeOf(caller, call.node, call.callee)!;
    return bind(caller.invoke({ ...caller, calls: frame.calls }, { ...call, callee: parent, args }));
  };
  const cx: Context = { ...frame, self, home, construction: { target: call.target!, callSuper } };
  const method = node.body.body.find((member) => member.type === 'MethodDefinition' && member.kind === 'constructor');
  if (!node.superClass) bind(only(builder, makeObject(caller, call.node, prototypeFor(caller, call))));
  if (!method) return node.superClass ? callSuper(call) : flow.read(self);
  return constructed(cx, node, runBody(cx, (method as ES.MethodDefinition).value, call.args), !!node.superClass);
}

/** `super` means the prototype of the object that a method was written in, which is known only if it is still there. */
function homeOf(cx: Context, { home, callee }: Call): Captured | undefined {
  if (!home || callee.kind !== 'function' || !callee.source.includes('super')) return undefined;
  const owner = home.kind === 'function' ? home : cx.world.own(home.reference, 'constructor');
  return owner.kind === 'function' && owner.source.includes(callee.source) ? home : undefined;
}

type Entry = Context['calls'][number];

/** For the outermost call of a recursion: how many copies it has had, or how it recurs as a loop. */
const copies = new WeakMap<Entry, number>();
const loops = new WeakMap<Entry, { callee: Simple; recur: Recur }>();

function inline(caller: Context, definition: Context, node: ES.Function | ES.Class, call: Call): JsValue {
  const { findings } = caller;
  const { callee, target } = call;
  const entry: Entry = { callee: callee.kind === 'closure' ? node : callee, node: call.node };
  const outer = caller.calls.filter((each) => each.callee === entry.callee);
  const running = outer.map((each) => loops.get(each)).find((loop) => loop?.callee === callee);
  if (running && !target) return running.recur(caller, call);

  const name = findings.siteOf([node]);
  // Each of these marks rules out one form: inlining, a plain loop, a loop with a stack.
  const [recurses, stacks, stores] = ['recurses', 'stacks', 'stores'].map((mark) => `${mark} ${name}`);
  if (outer.length > 0) copies.set(outer[0], (copies.get(outer[0]) ?? 0) + 1);
  if (outer.length === DEEPEST_RECURSION || copies.get(outer[0])! > MOST_COPIES) {
    if (!findings.has(recurses)) findings.restartWith(recurses);
    throw unsupported(caller, call.node, 'recurses deeply, and constructs or writes to an array', 'write it as a loop');
  }
  if (caller.calls.length >= DEEPEST_CALL) throw tooLarge(`nests calls over ${DEEPEST_CALL} deep`);
  const frame = { ...definition, calls: [...caller.calls, entry] };
  if (target || !('params' in node) || findings.has(stores)) return enter(caller, frame, node, call);
  if (!findings.has(recurses)) {
    try {
      return enter(caller, frame, node, call);
    } catch (error) {
      // A large function reaches the limit on size before those on copies.
      if (error instanceof Unsupported && error.isLimit && copies.has(entry)) findings.restartWith(recurses);
      throw error;
    }
  }

  const countsArguments = node.params.at(-1)?.type === 'RestElement' || frame.parsed.text.includes('arguments');
  const body: Body = (each, recur) => {
    loops.set(entry, { callee, recur });
    return enter(caller, frame, node, each);
  };
  if (!countsArguments && !findings.has(stacks))
    return lowerAsLoop(caller, node, call, body, () => findings.restartWith(stacks));
  return new Recursion(caller, call, countsArguments, body).lower(() => findings.restartWith(stores));
}

function enter(caller: Context, frame: Context, node: ES.Function | ES.Class, call: Call): JsValue {
  const { builder, flow } = caller;
  const { callee, receiver, target } = call;
  if (node.type === 'ClassExpression' || node.type === 'ClassDeclaration') {
    return target
      ? constructReplayably(caller, call, () => constructClass(caller, frame, node, call))
      : throwAt(caller, call.node);
  }
  const fn = node as ES.Function;
  if (fn.async || fn.generator) throw unsupported(caller, call.node, 'calls an async or generator function');
  if (fn.type === 'ArrowFunctionExpression') return target ? throwAt(caller, call.node) : runBody(frame, fn, call.args);
  return flow.block(() => {
    const instance = target
      ? makeObject(caller, call.node, prototypeFor(caller, call))
      : receiver && !isPrimitive(receiver)
        ? receiver
        : receiver && !isNullish(receiver)
          ? SLOPPY_THIS
          : MISSING_THIS;
    const self = flow.cell(only(builder, instance), fn, true);
    const cx = {
      ...frame,
      self,
      home: callee.kind === 'closure' ? undefined : homeOf(caller, call),
      construction: target && { target },
    };
    const returned = runBody(cx, fn, call.args);
    return target ? constructed(cx, fn, returned, false) : returned;
  });
}

function inlineCaptured(cx: Context, callee: FunctionShape, call: Call): JsValue {
  const parsed = cx.findings.parse(callee.source);
  const blamed = callee.reference < 0 ? placeOf(cx, call.node) : undefined;
  const definition = {
    ...cx,
    parsed,
    owner: callee.reference,
    cells: new Map(),
    self: undefined,
    home: undefined,
    construction: undefined,
    blamed,
  };
  return inline(cx, definition, parsed.node, call);
}

export function invoke(cx: Context, call: Call): JsValue {
  const { callee } = call;
  if (!cx.builder.reachable) return NEVER;
  cx.world.onCall?.();
  if (callee.kind === 'closure') return inline(cx, callee.context, callee.node, call);
  if (callee.kind === 'function') return inlineCaptured(cx, callee, call);
  return callee.kind === 'builtin' ? callBuiltin(cx, callee, call) : throwAt(cx, call.node);
}
