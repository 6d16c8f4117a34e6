/** Scopes, and reads and writes of local and captured variables. */
import type { Variable } from 'eslint-scope';
import type * as ES from 'estree';
import type { Shape } from '../world';
import { placeOf, throwAt, unsupported, type Context } from './context';
import { literal, only, scalar, UNDEFINED, union, type JsValue } from './values';

export function fromShape(cx: Context, node: ES.Node, shape: Shape): JsValue {
  const { builder } = cx;
  switch (shape.kind) {
    case 'constant':
      return literal(builder, shape.value);
    case 'number':
      return scalar(builder, builder.input(shape.slot));
    case 'bigint':
      return scalar(builder, builder.input(shape.slot, 'bigint', { bits: shape.bits, signed: shape.signed }));
    case 'opaque':
      throw unsupported(cx, node, shape.obstacle.cause, shape.obstacle.remedy);
    default:
      return only(builder, shape);
  }
}

function declarationKind({ defs: [definition] }: Variable): string | undefined {
  return definition?.type === 'Variable' ? definition.parent.kind : definition?.type;
}

/** Makes the variables of the scope that a node opens, if it opens one. */
export function enterScope(outer: Context, node: ES.Node): Context {
  const scope = outer.parsed.scopes.acquire(node, true);
  if (!scope) return outer;
  const cells = new Map(outer.cells);
  const cx = { ...outer, cells };
  for (const variable of scope.variables) {
    const kind = declarationKind(variable);
    if (!kind) continue;
    const outlivesScope = variable.references.some(({ from }) => from.variableScope !== scope.variableScope);
    const cell = { declaration: variable, outlivesScope };
    cells.set(variable, cell);
    cx.flow.write(cell, only(cx.builder, kind === 'var' ? UNDEFINED : { kind: 'uninitialised' }));
  }
  return cx;
}

/** Gives the function declarations of a node's scope their values, as happens before its first statement. */
export function hoistFunctions(cx: Context, node: ES.Node): void {
  for (const variable of cx.parsed.scopes.acquire(node, true)?.variables ?? []) {
    const declared = variable.defs.findLast((definition) => definition.type === 'FunctionName');
    if (!declared) continue;
    cx.flow.write(cx.cells.get(variable)!, only(cx.builder, { kind: 'closure', node: declared.node, context: cx }));
  }
}

function cellOf(cx: Context, node: ES.Identifier, variable: Variable) {
  const cell = cx.cells.get(variable);
  if (!cell) throw unsupported(cx, node, 'cannot be used in a compiled loop', 'use named parameters and variables');
  return cell;
}

export function readVariable(cx: Context, node: ES.Identifier): JsValue {
  const variable = cx.parsed.locals.get(node);
  if (!variable) return fromShape(cx, node, cx.world.variable(cx.owner, node.name, cx.parsed.freeNames));
  const value = cx.flow.read(cellOf(cx, node, variable));
  const dead = value.find(({ is }) => is.kind === 'uninitialised');
  if (!dead) return value;
  cx.flow.throw(placeOf(cx, node), dead.when);
  return union(
    cx.builder,
    value.filter((held) => held !== dead),
  );
}

export function initialiseVariable(cx: Context, node: ES.Identifier, value: JsValue): void {
  cx.flow.write(cellOf(cx, node, cx.parsed.locals.get(node)!), value);
}

export function assignVariable(cx: Context, node: ES.Identifier, value: JsValue): void {
  const variable = cx.parsed.locals.get(node);
  if (!variable) {
    const remedy = 'declare it inside the body, or write to an element of a typed array instead';
    throw unsupported(cx, node, 'is declared outside the body and written inside it', remedy);
  }
  readVariable(cx, node);
  if (declarationKind(variable) === 'const') throwAt(cx, node);
  else initialiseVariable(cx, node, value);
}
