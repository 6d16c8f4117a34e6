// Where a function's text, or a call, lies in the code that V8 runs. Source maps are not applied here.

import { join } from 'node:path';
import { types } from 'node:util';
import { connect } from './inspector.js';
import type { AnyFunction } from './lookup.js';
import { isSafeToInspect } from './properties.js';
import { findFunction, getScript, getScriptByHash, LINE_END, type Script } from './scripts.js';
import { takeSnapshot } from './snapshot.js';
import { callersOf } from './stack.js';

/** `crossCheck` calls the loops for the user, from a frame of its own. A bundled ES module has no `__dirname`. */
const TESTING = typeof __dirname === 'string' ? join(__dirname, '../../testing.js') : '';

/** Counted from 1, and shifted by the script's own start, as in a stack trace. */
export interface Position {
  /** A path or URL. */
  readonly name: string;
  /** Absent without the inspector. */
  readonly script: Script | undefined;
  readonly line: number;
  readonly column: number;
}

/** The position of an offset into the text of `fn`. Undefined if its script has no name, or cannot be had. */
export function locate(fn: AnyFunction, offset = 0): Position | undefined {
  try {
    const connection = connect();
    if (!connection || types.isProxy(fn) || !isSafeToInspect(fn)) return undefined;
    const location = takeSnapshot(connection, fn)?.location;
    if (!location) return undefined;
    const script = getScript(location.scriptId);
    const span = findFunction(script, location, Function.prototype.toString.call(fn));
    if (!span || !script.name) return undefined;
    const lines = script.text.slice(0, span.start + offset).split(LINE_END);
    const column = lines.at(-1)!.length + 1 + (lines.length === 1 ? script.startColumn : 0);
    return { name: script.name, script, line: script.startLine + lines.length, column };
  } catch {
    return undefined;
  }
}

/** The position of the call of `callee`, which is running unless its callers are given. */
export function locateCall(callee: AnyFunction, callers = callersOf(callee, 2)): Position | undefined {
  const site = callers.find((frame) => frame.getFileName() !== TESTING);
  const [line, column] = [site?.getLineNumber(), site?.getColumnNumber()];
  if (!site || !line || !column) return undefined;
  const name = site.getScriptNameOrSourceURL();
  return { name: name || '<anonymous>', script: name ? scriptOf(site) : undefined, line, column };
}

function scriptOf(site: NodeJS.CallSite): Script | undefined {
  try {
    return connect() && getScriptByHash(site.getScriptHash());
  } catch {
    return undefined;
  }
}
