// Follows a free variable's name through a function's scopes.

import { types } from 'node:util';
import { readGlobal } from './globals.js';
import { connect, type Connection } from './inspector.js';
import { isSafeToInspect } from './properties.js';
import { getSite, type Site } from './site.js';
import { snapshotsShowDeadZones, takeSnapshot, type Scope, type Snapshot } from './snapshot.js';
import { Unreadable } from './unreadable.js';

export type AnyFunction = (...args: never[]) => unknown;

/** What a function sees at one moment. */
export interface View extends Snapshot {
  readonly connection: Connection;
  readonly site: Site;
}

/** Runs no user code. Throws if the inspector fails. */
export function inspect(fn: AnyFunction): View | Unreadable {
  const connection = connect();
  if (!connection) return new Unreadable('no-inspector');
  if (types.isProxy(fn) || !isSafeToInspect(fn)) return new Unreadable('accessor');
  const snapshot = takeSnapshot(connection, fn);
  if (!snapshot) return new Unreadable('undeclared');
  const { scopes, location } = snapshot;
  return { scopes, location, connection, site: getSite(fn, location) };
}

/** The scope in which the lookup of `name` ends. */
export function resolve(name: string, scopes: ArrayLike<Scope>, site: Site): Scope | Unreadable {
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

export function read(name: string, scope: Scope, site: Site, connection: Connection): unknown {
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
