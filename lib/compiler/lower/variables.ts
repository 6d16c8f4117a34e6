/** Scopes, and reads and writes of local and captured variables. */
import type { Variable } from 'eslint-scope';
import type * as ES from 'estree';
import { placeOf, throwAt, unsupported, type Context } from './context';
import { fromShape } from './shapes';
import { addState } from './states';
import { ABSENT, narrowed, NEVER, only, UNDEFINED, where, type Cell, type JsValue } from './values';

function declarationKind({ defs: [definition] }: Variable): string | undefined {
  return definition?.type === 'Variable' ? definition.parent.kind : definition?.type;
}

/** Makes the variables of the scope that a node opens, if it opens one. */
export function enterScope(outer: Context, node: ES.Node): Context {
  const scope = outer.parsed.scopes.acquire(node, true);
  if (!scope) return outer;
  const cells = new Map(outer.cells);
  for (const variable of scope.variables) {
    const kind = declarationKind(variable);
    if (!kind && variable.references.length === 0) continue;
    const outlivesScope = variable.references.some(({ from }) => from.variableScope !== scope.variableScope);
    cells.set(
      variable,
      outer.flow.cell(only(outer.builder, kind === 'var' ? UNDEFINED : ABSENT), variable, outlivesScope),
    );
  }
  return { ...outer, cells };
}

export function closureOf(cx: Context, node: ES.Function): JsValue {
  const { builder, flow, parsed } = cx;
  const ownName = node.type === 'FunctionExpression' && node.id ? parsed.locals.get(node.id) : undefined;
  const cell = ownName?.references.every((use) => use.isReadOnly()) && flow.cell(NEVER, ownName, true);
  const context = ownName && cell ? { ...cx, cells: new Map(cx.cells).set(ownName, cell) } : cx;
  const closure = only(builder, { kind: 'closure', born: flow.now(), node, context, cells: new Map() });
  if (cell) flow.write(cell, closure);
  return closure;
}

/** Gives the function declarations of a node's scope their values, as happens before its first statement. */
export function hoistFunctions(cx: Context, node: ES.Node): void {
  for (const variable of cx.parsed.scopes.acquire(node, true)?.variables ?? []) {
    const declared = variable.defs.findLast((definition) => definition.type === 'FunctionName');
    if (declared) cx.flow.write(cx.cells.get(variable)!, closureOf(cx, declared.node));
  }
}

function cellOf(cx: Context, node: ES.Identifier, variable: Variable): Cell {
  const cell = cx.cells.get(variable);
  if (!cell) throw unsupported(cx, node, 'is the name of a function expression, and is assigned', 'use a variable');
  return cell;
}

/** A cell's value. Reading one that has none yet throws a ReferenceError. */
export function readInitialised(cx: Context, node: ES.Node, cell: Cell): JsValue {
  const value = cx.flow.read(cell);
  const alive = narrowed(cx.builder, value, (is) => is !== ABSENT);
  if (alive !== value)
    cx.flow.throw(
      placeOf(cx, node),
      where(cx.builder, value, (is) => is === ABSENT),
    );
  return alive;
}

export function readVariable(cx: Context, node: ES.Identifier): JsValue {
  const variable = cx.parsed.locals.get(node);
  if (variable) return readInitialised(cx, node, cellOf(cx, node, variable));
  return fromShape(cx, node, cx.world.variable(cx.owner, node.name, cx.parsed.freeNames));
}

export function initialiseVariable(cx: Context, node: ES.Identifier, value: JsValue): void {
  cx.flow.write(cellOf(cx, node, cx.parsed.locals.get(node)!), value);
}

function assignCaptured(cx: Context, node: ES.Identifier, value: JsValue): void {
  const { world, owner } = cx;
  const seen = world.variable(owner, node.name, cx.parsed.freeNames);
  if (seen.kind === 'binding') return cx.item.write(`binding ${seen.id}`, value);
  const bound = world.bind(owner, node.name);
  if (bound.kind === 'binding') addState(cx, node, `binding ${bound.id}`, { binding: bound.id });
  // One item in V8 can be asked for all of them.
  if (bound.kind === 'pending') for (const name of cx.parsed.assignedNames) world.bind(owner, name);
  if (bound.kind === 'opaque') fromShape(cx, node, bound);
}

export function assignVariable(cx: Context, node: ES.Identifier, value: JsValue): void {
  if (!cx.builder.reachable) return;
  const variable = cx.parsed.locals.get(node);
  if (!variable) return assignCaptured(cx, node, value);
  readVariable(cx, node);
  if (declarationKind(variable) === 'const') throwAt(cx, node);
  else initialiseVariable(cx, node, value);
}
