// Live handles on what functions have captured, kept for as long as each function lives.

import type { PrivateMember } from './declarations.js';
import { mainGlobal } from './inspector.js';
import { inspect, resolve, type AnyFunction, type View } from './lookup.js';
import { Unreadable } from './unreadable.js';

/** A variable, or an arrow's `this`, whose `set` throws. It stays valid after the debugger is off. */
export interface Binding {
  get(): unknown;
  set(value: unknown): void;
}

/** `get` and `set` throw what the function's own code would. An accessor has none, since it would run user code. */
export interface PrivateName extends PrivateMember {
  has(object: object): boolean;
  get(object: object): unknown;
  set(object: object, value: unknown): void;
}

/** Values by function and name. */
class Table<Value> {
  private readonly rows = new WeakMap<object, Map<string, Value>>();

  get(owner: object, name: string): Value | undefined {
    return this.rows.get(owner)?.get(name);
  }

  set(owner: object, name: string, value: Value): Value {
    this.rows.set(owner, (this.rows.get(owner) ?? new Map<string, Value>()).set(name, value));
    return value;
  }
}

class GlobalBinding implements Binding {
  constructor(
    readonly global: object,
    readonly name: string,
  ) {}

  get(): unknown {
    return Reflect.get(this.global, this.name);
  }

  set(value: unknown): void {
    Reflect.set(this.global, this.name, value);
  }
}

export const bindings = new Table<Binding | null>();
export const privateNames = new Table<PrivateName | null>();
/** By global object, so that each property has one binding. */
const globalBindings = new Table<GlobalBinding>();
const sightings = new WeakMap<Binding, Table<boolean>>();

/**
 * What has been obtained for this very function: null if that is impossible, undefined if it is yet to be done.
 * Only a global costs a look at the scopes, since it can be shadowed or redefined at any time.
 */
export function bindingOf(fn: AnyFunction, name: string): Binding | null | undefined {
  const known = bindings.get(fn, name);
  const mayBeGlobal = known === undefined ? Object.hasOwn(mainGlobal, name) : known instanceof GlobalBinding;
  if (!mayBeGlobal) return known;
  try {
    const view = inspect(fn);
    const scope = Unreadable.is(view) ? view : resolve(name, view.scopes, view.site);
    return !Unreadable.is(scope) && scope.description === 'Global' ? bindGlobal(scope.object, name) : undefined;
  } catch {
    return undefined;
  }
}

export function privateNameOf(fn: AnyFunction, name: string): PrivateName | null | undefined {
  return privateNames.get(fn, name);
}

export function bindGlobal(global: object, name: string): Binding | null {
  if (Reflect.getOwnPropertyDescriptor(global, name)?.writable !== true) return null;
  return globalBindings.get(global, name) ?? globalBindings.set(global, name, new GlobalBinding(global, name));
}

/** Whether `name`, as `fn` sees it, is the variable of `binding`. Runs no user code. Undefined if we cannot tell. */
export function sees(fn: AnyFunction, name: string, binding: Binding): boolean | undefined {
  if (binding instanceof GlobalBinding) {
    const view = attempt(() => inspect(fn));
    const scope = view && attempt(() => resolveIn(view, name));
    return scope && scope.object === binding.global && name === binding.name;
  }
  if (bindings.get(fn, name) === binding) return true;
  if (name === 'this') return undefined;

  let seen = sightings.get(binding);
  if (!seen) sightings.set(binding, (seen = new Table()));
  const answer = seen.get(fn, name) ?? attempt(() => showsMark(inspectMarked(fn, [binding]), name, binding));
  return answer === undefined ? undefined : seen.set(fn, name, answer);
}

/** What `fn` sees while each of the variables holds its own binding, a value that no other variable can have. */
export function inspectMarked(fn: AnyFunction, variables: readonly Binding[]): View | Unreadable {
  const values = variables.map((variable) => variable.get());
  let marked = 0;
  try {
    for (; marked < variables.length; marked++) variables[marked].set(variables[marked]);
    return inspect(fn);
  } finally {
    while (marked-- > 0) variables[marked].set(values[marked]);
  }
}

/** Whether `name` leads to the variable of `binding`, in a view from `inspectMarked`. */
export function showsMark(view: View | Unreadable, name: string, binding: Binding): boolean | undefined {
  const scope = resolveIn(view, name);
  // Reading throws in a dead zone, which a variable with a binding has left.
  return scope && scope.description !== 'Global' && attempt(() => scope.object[name]) === binding;
}

function resolveIn(view: View | Unreadable, name: string) {
  const scope = Unreadable.is(view) ? view : resolve(name, view.scopes, view.site);
  return Unreadable.is(scope) ? undefined : scope;
}

export function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
