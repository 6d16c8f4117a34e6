// Obtains bindings and private names: closures made in the scope of a function as it is called (breakpoints.ts).
//
// `this` and private names come only from a call of the very function that wants them. A variable may come from any
// function, because it is accepted only once a mark written through it shows in the scopes of the one that wants it.
// That also rejects a local of the same name.

import {
  attempt,
  bindGlobal,
  bindingOf,
  bindings,
  inspectMarked,
  privateNameOf,
  privateNames,
  showsMark,
  type Binding,
  type PrivateName,
} from './bindings.js';
import { setTraps, UNUSED_NAME, type Trap } from './breakpoints.js';
import { inspect, read, resolve, type AnyFunction, type View } from './lookup.js';
import type { Site } from './site.js';
import type { Scope } from './snapshot.js';
import { Unreadable } from './unreadable.js';

/** `name` is a free variable that the source of `fn` assigns, 'this' if it is an arrow, or a '#name' that it uses. */
export interface Wish {
  fn: AnyFunction;
  name: string;
}

interface OpenWish extends Wish {
  readonly view: View;
  /** Where a variable is declared. */
  readonly scope?: Scope;
}

/** What the condition hands out for one name: get, set, and `has` for a private name. */
type Accessors = readonly [Binding['get'], Binding['set']];
type PrivateAccessors = readonly [PrivateName['get'], PrivateName['set'], PrivateName['has']];

const NAME = /^#?[\p{ID_Start}$_][\p{ID_Continue}$\u200c\u200d]*$/u;

/**
 * Calls `run` once, and records what it can for `bindingOf` and `privateNameOf` from the calls that it makes. The
 * functions in `through` lend their variables to those that are not called. `onGrant` is called before the first
 * statement of each function that has given something. Throws only what `run` throws.
 */
export function obtain(
  wishes: readonly Wish[],
  run: () => void,
  through: readonly AnyFunction[] = [],
  onGrant?: () => void,
): void {
  const removeTraps = attempt(() => prepare(wishes, through, onGrant));
  try {
    run();
  } finally {
    removeTraps?.();
  }
}

function prepare(
  wishes: readonly Wish[],
  through: readonly AnyFunction[],
  onGrant: (() => void) | undefined,
): (() => void) | undefined {
  const views = new Map<AnyFunction, View | Unreadable>();
  const viewOf = (fn: AnyFunction) => views.get(fn) ?? views.set(fn, inspect(fn)).get(fn);
  const open: OpenWish[] = [];
  for (const wish of wishes.filter(isOpen)) {
    const view = viewOf(wish.fn);
    const examined = view && !Unreadable.is(view) && examine(wish, view);
    if (examined) open.push(examined);
  }
  if (open.length === 0) return undefined;
  through.forEach(viewOf);

  const sources = new Map<Site, Map<AnyFunction, View>>();
  for (const [fn, view] of views) {
    if (Unreadable.is(view) || isInsideWith(view)) continue;
    // After a condition, V8 writes `undefined` into locals that were in their dead zone, so the error would be lost.
    if (view.site.mayUseLocalEarly(fn)) continue;
    sources.set(view.site, (sources.get(view.site) ?? new Map<AnyFunction, View>()).set(fn, view));
  }
  const traps = Array.from(sources.values(), (hosts) => makeTrap(hosts, open, onGrant));
  return setTraps(
    open[0].view.connection,
    traps.filter((trap) => trap.isWanted()),
  );
}

function isOpen({ fn, name }: Wish): boolean {
  return (name.startsWith('#') ? privateNameOf(fn, name) : bindingOf(fn, name)) === undefined;
}

/** Looking up any name there, the hook's included, could run a proxy trap. */
function isInsideWith({ scopes }: View): boolean {
  return Array.from(scopes).some(({ description }) => description === 'With Block');
}

/** Settles the wish if that needs no call. Otherwise returns it, unless this is a bad moment to try. */
function examine({ fn, name }: Wish, view: View): OpenWish | undefined {
  const refuse = () => void (name.startsWith('#') ? privateNames : bindings).set(fn, name, null);
  // The condition's own `arguments` and `eval` are not the user's.
  if (!NAME.test(name) || name === 'arguments' || name === 'eval' || isInsideWith(view)) return refuse();
  if (name === 'this') return Object.hasOwn(fn, 'prototype') ? refuse() : { fn, name, view };
  if (name.startsWith('#')) {
    const kind = view.site.privateMember(name)?.kind;
    return kind === 'field' || kind === 'method' ? { fn, name, view } : refuse();
  }

  const scope = resolve(name, view.scopes, view.site);
  if (Unreadable.is(scope)) return refuse();
  if (scope.description === 'Global') return void bindings.set(fn, name, bindGlobal(scope.object, name));
  // V8 does not check the dead zone when evaluated code reads an import or an export.
  if (scope.description === 'Module' && Unreadable.is(read(name, scope, view.site, view.connection))) return undefined;
  return { fn, name, view, scope };
}

/** `hosts` are closures of one source. */
function makeTrap(hosts: ReadonlyMap<AnyFunction, View>, open: readonly OpenWish[], onGrant?: () => void): Trap {
  const views = [...hosts.values()];
  const wishes = open.filter((wish) => hosts.has(wish.fn) || views.some((view) => mayShare(view, wish)));
  const names = [...new Set(wishes.map(({ name }) => name))];
  return {
    functions: [...hosts.keys()],
    global: views[0].scopes[views[0].scopes.length - 1].object,
    expression: `[${names.map(accessorsSource).join()}]`,
    isWanted: () => wishes.some(isOpen),
    onCall(host, value) {
      const accessors = new Map(names.map((name, index) => [name, (value as unknown[])[index]]));
      const wanted = wishes.filter(isOpen);
      for (const wish of wanted) if (wish.fn === host && !wish.scope) grantOwn(wish, accessors.get(wish.name));
      grantVariables(
        host,
        wanted.filter(({ scope }) => scope),
        accessors as Map<string, Accessors>,
      );
      onGrant?.();
    },
  };
}

/** Keeps marks out of unrelated variables: optimised code may treat one that is never assigned as a constant. */
function mayShare(host: View, { name, scope, view }: OpenWish): boolean {
  if (!scope || host.location.scriptId !== view.location.scriptId) return false;
  const other = resolve(name, host.scopes, host.site);
  if (Unreadable.is(other) || other.description !== scope.description) return false;
  return Object.keys(other.object).join() === Object.keys(scope.object).join();
}

/** Sloppy code, in which every name that a user can declare is allowed. */
function accessorsSource(name: string): string {
  const [object, value] = [`${UNUSED_NAME}o`, `${UNUSED_NAME}v`];
  if (name === 'this') return '() => this';
  if (!name.startsWith('#')) return `[() => ${name}, ${value} => { ${name} = ${value} }]`;
  const member = `${object}.${name}`;
  return `[${object} => ${member}, (${object}, ${value}) => { ${member} = ${value} }, ${object} => ${name} in ${object}]`;
}

function grantOwn({ fn, name, view }: OpenWish, accessors: unknown): void {
  const member = name === 'this' ? undefined : view.site.privateMember(name);
  if (member) {
    const [get, set, has] = accessors as PrivateAccessors;
    privateNames.set(fn, name, { ...member, get, set, has });
    return;
  }
  // It throws before `super()` has returned, and never changes afterwards.
  attempt(() => bindings.set(fn, name, constant((accessors as () => unknown)())));
}

function constant(value: unknown): Binding {
  return {
    get: () => value,
    set() {
      throw new TypeError('`this` cannot be assigned');
    },
  };
}

function grantVariables(host: AnyFunction, wishes: readonly OpenWish[], accessors: Map<string, Accessors>): void {
  const offered = new Map<string, Binding>();
  for (const [name, pair] of accessors) {
    if (!wishes.some((wish) => wish.name === name)) continue;
    const binding = { get: pair[0], set: pair[1] };
    const state = probe(binding);
    if (state === 'writable') offered.set(name, binding);
    else if (state === 'constant' && wishes.some((wish) => wish.fn === host && wish.name === name)) {
      bindings.set(host, name, null);
    }
  }

  const hopeful = wishes.filter(({ name }) => offered.has(name));
  for (const fn of new Set(hopeful.map((wish) => wish.fn))) {
    const view = inspectMarked(fn, [...offered.values()]);
    for (const wish of hopeful) {
      const binding = offered.get(wish.name);
      if (wish.fn === fn && binding && showsMark(view, wish.name, binding)) bindings.set(fn, wish.name, binding);
    }
  }
}

/** Changes nothing. An attached debugger does not see the exceptions, since they are inside a condition. */
function probe(binding: Binding): 'writable' | 'constant' | 'uninitialised' {
  let failure: 'constant' | 'uninitialised' = 'uninitialised';
  try {
    const value = binding.get();
    failure = 'constant';
    binding.set(value);
    return 'writable';
  } catch {
    return failure;
  }
}
