// Reads the variables that a function has captured, without calling it.
//
// The inspector gives a snapshot of the function's scopes (snapshot.ts). The two things that a snapshot misreports,
// the names of function expressions and dead zones on Node 20, are settled from the script's text (site.ts).
// In doubt a variable is Unreadable: the loop then runs in V8, which is always right.
//
// Writing a variable, or reaching `this` and private names, takes one real call of the function (obtain.ts).

import { attempt } from './bindings.js';
import { readMainGlobals } from './globals.js';
import { connect, mainGlobal } from './inspector.js';
import { inspect, read, resolve, type AnyFunction } from './lookup.js';
import { Unreadable } from './unreadable.js';

export { bindingOf, privateNameOf, sees, type Binding, type PrivateName } from './bindings.js';
export { boundPartsOf } from './bound.js';
export { isBlockCoverageOn } from './debugger.js';
export { mainGlobal };
export { obtain, type Wish } from './obtain.js';
export { locate, locateCall, type Position } from './positions.js';
export { callersOf } from './stack.js';
export { Unreadable, type AnyFunction };

/** A closure whose names are each a constant, or lead to the top level of the main realm and always will. */
interface Steady {
  readonly names: readonly string[];
  readonly values: readonly unknown[];
  readonly globals: readonly string[];
}

/** Null for a closure that has been read, and is not known to be steady. */
const steadyClosures = new WeakMap<AnyFunction, Steady | null>();

function readSteady({ names, values, globals }: Steady): unknown[] | undefined {
  const found = globals.length > 0 ? readMainGlobals(globals) : [];
  return found && names.map((name, k) => (globals.includes(name) ? found[globals.indexOf(name)] : values[k]));
}

/**
 * The current values of `names` as `fn` would see them if it ran now, with an Unreadable in place of each that cannot
 * be had. Never throws, and never runs user code.
 */
export function readVariables(fn: AnyFunction, names: readonly string[]): unknown[] {
  if (names.length === 0) return [];
  try {
    const steady = steadyClosures.get(fn);
    return (steady?.names === names ? readSteady(steady) : undefined) ?? readFromScopes(fn, names);
  } catch {
    return unreadable(names, 'no-inspector');
  }
}

/** Whether calling some function could change the variable that `fn` sees as `name`. */
export function mayBeSetByCall(fn: AnyFunction, name: string): boolean {
  const view = attempt(() => inspect(fn));
  if (!view || Unreadable.is(view)) return true;
  const scope = resolve(name, view.scopes, view.site);
  return Unreadable.is(scope) || !view.site.isSetByOwnerOnly(name, scope);
}

export function canReadVariables(): boolean {
  return connect() !== undefined;
}

function readFromScopes(fn: AnyFunction, names: readonly string[]): unknown[] {
  const view = inspect(fn);
  if (Unreadable.is(view)) return unreadable(names, view.reason);
  const { connection, scopes, site } = view;

  const found = names.map((name) => resolve(name, scopes, site));
  const values = names.map((name, k) => {
    const scope = found[k];
    if (!Unreadable.is(scope)) return read(name, scope, site, connection);
    return scope.reason === 'function-name' && site.isOwnName(name) ? fn : scope;
  });

  const isGlobal = (k: number): boolean => !Unreadable.is(found[k]) && found[k].object === mainGlobal;
  const globals = names.filter((_, k) => isGlobal(k));
  const mayProve = globals.length < names.length && steadyClosures.has(fn) && site.repaysAnalysis();
  const isConstant = (name: string, k: number): boolean =>
    mayProve &&
    values[k] !== undefined &&
    !Unreadable.is(values[k]) &&
    (Unreadable.is(found[k]) || site.isConstant(name, found[k]));
  const isSteady = site.hasFixedScopes && names.every((name, k) => isGlobal(k) || isConstant(name, k));
  const kept = values.map((value, k) => (isGlobal(k) ? undefined : value));
  steadyClosures.set(fn, isSteady ? { names, values: kept, globals } : null);
  return values;
}

function unreadable(names: readonly string[], reason: Unreadable['reason']): Unreadable[] {
  return names.map(() => new Unreadable(reason));
}
