// Turns the debugger on for as short a time as possible, since `await` is nine times slower while it is on.

import type { Debugger, InspectorNotification, Session } from 'node:inspector';
import { setTimeout } from 'node:timers';
import { Script } from 'node:vm';
import { openSession, post } from './inspector.js';

type ScriptListener = (message: InspectorNotification<Debugger.ScriptParsedEventDataType>) => void;

/** Long enough to span the calls of a busy program, each of which would otherwise pay for enabling. */
const IDLE_MS = 100;

/** Keeps the debugger on under block coverage: V8 drops its block counters when the last session turns it off. */
let keeper: Session | undefined;
let idleTimer: NodeJS.Timeout | undefined;

/** Enabling reports every loaded script to the session. It takes about 10 ms the first time, and 1 ms or more later. */
export function withDebugger<Result>(action: (session: Session) => Result, onScript: ScriptListener): Result {
  // A session of its own, because one that is already enabled would be told nothing.
  const session = openSession();
  try {
    session.on('Debugger.scriptParsed', onScript);
    return action(enable(session));
  } finally {
    protectCoverage();
    session.disconnect();
  }
}

/** Enables the debugger for `session`, which is always the same one, until it has gone unused for a while. */
export function leaseDebugger(session: Session): void {
  if (idleTimer) {
    idleTimer.refresh();
    return;
  }
  idleTimer = setTimeout(() => {
    idleTimer = undefined;
    try {
      protectCoverage();
      post(session, 'Debugger.disable');
    } catch {
      // It stays on, which only costs time.
    }
  }, IDLE_MS).unref();
  enable(session);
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
