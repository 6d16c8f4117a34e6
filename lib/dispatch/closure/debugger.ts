// Turns the debugger on for as short a time as possible, since `await` is nine times slower while it is on.

import type { Debugger, Session } from 'node:inspector';
import { clearTimeout, setTimeout } from 'node:timers';
import { Script } from 'node:vm';
import { openSession, post } from './inspector.js';

export type ParsedScript = Debugger.ScriptParsedEventDataType & { embedderName?: string };

/** Long enough to span the calls of a busy program, each of which would otherwise pay for enabling. */
const IDLE_MS = 500;
/** The inspector remembers every script while it is on, so even a busy program turns it off this often. */
const LONGEST_LEASE_MS = 10_000;

/** Keeps the debugger on under block coverage: V8 drops its block counters when the last session turns it off. */
let keeper: Session | undefined;
let lease: { readonly since: number; readonly timer: NodeJS.Timeout; readonly scripts: ParsedScript[] } | undefined;
let lastUse = -Infinity;
/** Turning the debugger off would take these with it. */
let breakpoints = 0;

/** Enabling walks the heap and reports every loaded script, which takes 10 ms or more. */
export function withDebugger<Result>(session: Session, action: (scripts: readonly ParsedScript[]) => Result): Result {
  const isBusy = lease !== undefined || performance.now() - lastUse < IDLE_MS;
  try {
    return action(leaseDebugger(session));
  } finally {
    if (!isBusy) release(session);
    lastUse = performance.now();
  }
}

/** Enables the debugger for `session`, which is always the same one, until it has gone unused for a while. */
function leaseDebugger(session: Session): readonly ParsedScript[] {
  // The timer cannot end the lease of a program that never yields.
  if (lease && breakpoints === 0 && performance.now() - lease.since > LONGEST_LEASE_MS) release(session);
  if (!lease) {
    const scripts: ParsedScript[] = [];
    lease = { since: performance.now(), timer: setTimeout(release, IDLE_MS, session).unref(), scripts };
    session.on('Debugger.scriptParsed', ({ params }) => scripts.push(params));
    enable(session);
  } else if (performance.now() - lease.since < LONGEST_LEASE_MS) lease.timer.refresh();
  return lease.scripts;
}

/** Keeps the debugger on for the sake of a breakpoint, until the function that it gives is called. */
export function holdDebugger(session: Session): () => void {
  leaseDebugger(session);
  breakpoints++;
  return () => void breakpoints--;
}

function release(session: Session): void {
  clearTimeout(lease?.timer);
  lease = undefined;
  session.removeAllListeners('Debugger.scriptParsed');
  try {
    protectCoverage();
    post(session, 'Debugger.disable');
  } catch {
    // It stays on, which only costs time.
  }
}

function protectCoverage(): void {
  if (isBlockCoverageOn()) {
    keeper ??= enable(openSession());
  } else {
    keeper?.disconnect();
    keeper = undefined;
  }
}

function enable(session: Session): Session {
  post(session, 'Debugger.enable', { maxScriptsCacheSize: 0 });
  post(session, 'Debugger.setSkipAllPauses', { skip: true });
  return session;
}

const PROBE_BRANCHES = 128;
let probes = 0;

/**
 * Any session may have started coverage, and the protocol does not say. But an empty branch compiles to nothing,
 * unless V8 adds counters of at least two bytes to it.
 */
export function isBlockCoverageOn(): boolean {
  // The comment keeps V8 from reusing code that it compiled in another mode.
  const compiledSize = (source: string) => new Script(`${source}//${probes++}`).createCachedData().length;
  const branches = 'if(0);'.repeat(PROBE_BRANCHES);
  return compiledSize(branches) - compiledSize(' '.repeat(branches.length)) > PROBE_BRANCHES;
}
