// Reads the variables that a function has captured, without calling it.
//
// The inspector gives a snapshot of the function's scopes (snapshot.ts). The two things that a snapshot misreports,
// the names of function expressions and dead zones on Node 20, are settled from the script's text (site.ts).
// In doubt a variable is Unreadable: the loop then runs in V8, which is always right.

import { fileURLToPath } from 'node:url';
import { types } from 'node:util';
import { readGlobal, readMainGlobals } from './globals.js';
import { connect, mainGlobal, type Connection } from './inspector.js';
import { isSafeToInspect } from './properties.js';
import { getScript } from './scripts.js';
import { getSite, type Site } from './site.js';
import { snapshotsShowDeadZones, takeSnapshot, type Scope } from './snapshot.js';
import { Unreadable } from './unreadable.js';

export { Unreadable };

export type AnyFunction = (...args: never[]) => unknown;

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

/** Where the parameter list of `fn` is in the code that V8 runs, counted from 1. Source maps are not applied. */
export function locate(fn: AnyFunction): { file: string; line: number; column: number } | undefined {
  try {
    const connection = connect();
    if (!connection || types.isProxy(fn) || !isSafeToInspect(fn)) return undefined;
    const location = takeSnapshot(connection, fn)?.location;
    const name = location && getScript(connection, location.scriptId).name;
    if (!name) return undefined;
    const file = name.startsWith('file:') ? fileURLToPath(name) : name;
    return { file, line: location.lineNumber + 1, column: location.columnNumber + 1 };
  } catch {
    return undefined;
  }
}

function readFromScopes(fn: AnyFunction, names: readonly string[]): unknown[] {
  const connection = connect();
  if (!connection) return unreadable(names, 'no-inspector');
  if (types.isProxy(fn) || !isSafeToInspect(fn)) return unreadable(names, 'accessor');
  const snapshot = takeSnapshot(connection, fn);
  if (!snapshot) return unreadable(names, 'undeclared');
  const site = getSite(connection, fn, snapshot.location);

  let onlyGlobals = site.hasFixedScopes;
  const values = names.map((name) => {
    const scope = resolve(name, snapshot.scopes, site);
    onlyGlobals &&= !Unreadable.is(scope) && scope.object === mainGlobal;
    return Unreadable.is(scope) ? scope : read(name, scope, site, connection);
  });
  if (onlyGlobals) usesOnlyGlobals.set(fn, names);
  return values;
}

/** The scope in which the lookup of `name` ends. */
function resolve(name: string, scopes: readonly Scope[], site: Site): Scope | Unreadable {
  if (site.mayBeFunctionName(name)) return new Unreadable('function-name');
  for (let depth = 0; depth < scopes.length; depth++) {
    const scope = scopes[depth];
    if (scope.description === 'With Block') return new Unreadable('dynamic-scope');
    if (scope.description === 'Global' || Object.hasOwn(scope.object, name)) return scope;
    // The function that called `eval` is in another script, but it always has a scope, which bears its name.
    if (site.mayBeEvalCode && scope.description === `Closure (${name})`) return new Unreadable('function-name');
  }
  return new Unreadable('undeclared');
}

function read(name: string, scope: Scope, site: Site, connection: Connection): unknown {
  if (scope.description === 'Global') return readGlobal(scope.object, name);
  let value: unknown;
  try {
    value = scope.object[name];
  } catch {
    return new Unreadable('uninitialised');
  }
  const isSure = value !== undefined || snapshotsShowDeadZones(connection) || site.isInitialised(name, scope);
  return isSure ? value : new Unreadable('uninitialised');
}

function unreadable(names: readonly string[], reason: Unreadable['reason']): Unreadable[] {
  return names.map(() => new Unreadable(reason));
}
