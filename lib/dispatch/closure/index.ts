// Reads the variables that a function has captured, without calling it.
//
// The inspector gives a snapshot of the function's scopes (snapshot.ts). The two things that a snapshot misreports,
// the names of function expressions and dead zones on Node 20, are settled from the script's text (site.ts).
// In doubt a variable is Unreadable: the loop then runs in V8, which is always right.
//
// Writing a variable, or reaching `this` and private names, takes one real call of the function (obtain.ts).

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
export { Unreadable, type AnyFunction };

/** Functions for which all of these names lead to the top level of the main realm, and always will. */
const usesOnlyGlobals = new WeakMap<AnyFunction, readonly string[]>();

/**
 * The current values of `names` as `fn` would see them if it ran now, with an Unreadable in place of each that cannot
 * be had. Never throws, and never runs user code.
 */
export function readVariables(fn: AnyFunction, names: readonly string[]): unknown[] {
  if (names.length === 0) return [];
  try {
    return (usesOnlyGlobals.get(fn) === names ? readMainGlobals(names) : undefined) ?? readFromScopes(fn, names);
  } catch {
    return unreadable(names, 'no-inspector');
  }
}

export function canReadVariables(): boolean {
  return connect() !== undefined;
}

function readFromScopes(fn: AnyFunction, names: readonly string[]): unknown[] {
  const view = inspect(fn);
  if (Unreadable.is(view)) return unreadable(names, view.reason);
  const { connection, scopes, site } = view;

  let onlyGlobals = site.hasFixedScopes;
  const values = names.map((name) => {
    const scope = resolve(name, scopes, site);
    onlyGlobals &&= !Unreadable.is(scope) && scope.object === mainGlobal;
    if (!Unreadable.is(scope)) return read(name, scope, site, connection);
    return scope.reason === 'function-name' && site.isOwnName(name) ? fn : scope;
  });
  if (onlyGlobals) usesOnlyGlobals.set(fn, names);
  return values;
}

function unreadable(names: readonly string[], reason: Unreadable['reason']): Unreadable[] {
  return names.map(() => new Unreadable(reason));
}
