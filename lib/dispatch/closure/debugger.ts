// Turns the debugger on for as short a time as possible, since `await` is nine times slower while it is on.

import type { Session } from 'node:inspector';
import { Script } from 'node:vm';
import { openSession, post } from './inspector.js';

/** Keeps the debugger on under block coverage: V8 drops its block counters when the last session turns it off. */
let keeper: Session | undefined;

/** Enabling reports every loaded script to the session. It takes about 10 ms the first time, and 1 ms or more later. */
export function withDebugger<Result>(session: Session, action: () => Result): Result {
  if (isBlockCoverageOn()) {
    keeper ??= enable(openSession());
  } else {
    keeper?.disconnect();
    keeper = undefined;
  }
  try {
    enable(session);
    return action();
  } finally {
    post(session, 'Debugger.disable');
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
function isBlockCoverageOn(): boolean {
  // The comment keeps V8 from reusing code that it compiled in another mode.
  const compiledSize = (source: string) => new Script(`${source}//${probes++}`).createCachedData().length;
  const branches = 'if(0);'.repeat(PROBE_BRANCHES);
  return compiledSize(branches) - compiledSize(' '.repeat(branches.length)) > PROBE_BRANCHES;
}
