// Evaluates an expression in a function's own scope when it is next called, from the condition of a breakpoint that
// never pauses. The breakpoint belongs to the source, so hits by other closures of that source are sifted out.

import { holdDebugger } from './debugger.js';
import { post, withObjectId, type Connection } from './inspector.js';
import type { AnyFunction } from './lookup.js';
import { findRunning } from './stack.js';

export interface Trap {
  /** Closures of one source, in the realm of `global`. */
  readonly functions: readonly AnyFunction[];
  readonly global: object;
  /** It must neither throw nor have effects. */
  readonly expression: string;
  /** Called at most once for each function, before its first statement, with the value of the expression. */
  onCall(fn: AnyFunction, value: unknown): void;
  isWanted(): boolean;
}

/** An identifier that no program uses. */
export const UNUSED_NAME = `abreast$${process.hrtime.bigint().toString(36)}`;

/** Bounds the cost of a closure that nobody asked about, and that is called very often. */
const MAX_HITS = 500;

/** Hooks are numbered from this, so that conditions repeat and V8 need not compile them again. */
let hooksInUse = 0;

/** Never throws: a trap that cannot be set is left out. Returns the function that removes them, last set first. */
export function setTraps(connection: Connection, traps: readonly Trap[]): () => void {
  const firstHook = hooksInUse;
  const armed = new Map<Trap, () => void>();
  const disarm = (trap: Trap) => {
    armed.get(trap)?.();
    armed.delete(trap);
  };

  for (const trap of traps) {
    const awaited = new Set(trap.functions);
    let hits = 0;
    const hook = (value: unknown) => {
      try {
        const fn = findRunning(hook, awaited);
        if (fn && awaited.delete(fn)) trap.onCall(fn, value);
      } catch {
        awaited.clear();
      }
      if (awaited.size === 0 || ++hits === MAX_HITS) disarm(trap);
      for (const other of armed.keys()) if (!other.isWanted()) disarm(other);
    };
    const remove = arm(connection, trap, `${UNUSED_NAME}$${hooksInUse++}`, hook);
    if (remove) armed.set(trap, remove);
  }

  return () => {
    traps.forEach(disarm);
    hooksInUse = firstHook;
  };
}

function arm(connection: Connection, trap: Trap, hookName: string, hook: AnyFunction): (() => void) | undefined {
  const { session } = connection;
  let breakpointId: string | undefined;
  let letGo: (() => void) | undefined;
  const remove = () => {
    letGo?.();
    try {
      Reflect.deleteProperty(trap.global, hookName);
      if (breakpointId !== undefined) post(session, 'Debugger.removeBreakpoint', { breakpointId });
    } catch {
      // It goes when the debugger is turned off, and cannot pause until then.
    }
  };
  try {
    letGo = holdDebugger(session);
    // A condition can reach only what the function can, so the hook has to be a global for a moment.
    Object.defineProperty(trap.global, hookName, { value: hook, configurable: true });
    const condition = `${hookName}(${trap.expression}), false`;
    ({ breakpointId } = withObjectId(connection, trap.functions[0], (objectId) =>
      post<{ breakpointId: string }>(session, 'Debugger.setBreakpointOnFunctionCall', { objectId, condition }),
    ));
    return remove;
  } catch {
    remove();
    return undefined;
  }
}
