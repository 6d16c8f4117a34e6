// The text of a script as V8 compiled it, which after a loader or bundler is not the text of any file.

import type { Debugger } from 'node:inspector';
import { withDebugger, type ParsedScript } from './debugger.js';
import { connect, post } from './inspector.js';
import type { Location } from './snapshot.js';

export interface Script {
  readonly text: string;
  readonly hash: string;
  /** A path or URL. It may be empty. */
  readonly name: string;
  readonly isModule: boolean;
  /** It may be the argument of a direct `eval`, and so be nested in scopes that its text does not show. */
  readonly mayBeEvalCode: boolean;
  /** It may call `eval` directly, which can declare and use variables that its text does not show. */
  readonly mayCallEval: boolean;
  readonly startLine: number;
  readonly startColumn: number;
}

/** Offsets into a script's text. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export const LINE_END = /\r\n?|[\n\u2028\u2029]/;
/** The word, or an escape for one of its letters. */
const EVAL = /\beval\b|\\u\{?0*(?:65|76|61|6[cC])/;
const MAX_CACHED_SCRIPTS = 16;
const scripts = new Map<string, Script>();

export function getScript(scriptId: string): Script {
  return scripts.get(scriptId) ?? fetchScript((parsed) => parsed.scriptId === scriptId);
}

/** A stack frame knows its script only by the hash of its text. */
export function getScriptByHash(hash: string): Script {
  return [...scripts.values()].find((script) => script.hash === hash) ?? fetchScript((parsed) => parsed.hash === hash);
}

function fetchScript(isWanted: (parsed: ParsedScript) => boolean): Script {
  const { session } = connect()!;
  return withDebugger(session, (reported) => {
    const found = reported.findLast(isWanted);
    if (!found) throw new Error('The script was not reported');
    const { scriptId } = found;
    const reply = post<Debugger.GetScriptSourceReturnType>(session, 'Debugger.getScriptSource', { scriptId });
    if (scripts.size === MAX_CACHED_SCRIPTS) scripts.clear();
    return scripts.set(scriptId, describeScript(found, reply.scriptSource)).get(scriptId)!;
  });
}

function describeScript(parsed: ParsedScript, text: string): Script {
  return {
    text,
    hash: parsed.hash,
    name: parsed.url,
    isModule: parsed.isModule === true,
    mayBeEvalCode: !parsed.embedderName,
    mayCallEval: EVAL.test(text),
    startLine: parsed.startLine,
    startColumn: parsed.startColumn,
  };
}

/** Where the function with this source and location lies in the script, or undefined if the text there differs. */
export function findFunction(script: Script, location: Location, source: string): Span | undefined {
  const line = location.lineNumber - script.startLine;
  const lineEnd = new RegExp(LINE_END, 'g');
  for (let skipped = 0; skipped < line; skipped++) if (!lineEnd.test(script.text)) return undefined;
  const offset = lineEnd.lastIndex + location.columnNumber - (line === 0 ? script.startColumn : 0);
  const start = script.text.lastIndexOf(source, offset);
  const end = start + source.length;
  return start >= 0 && offset < end ? { start, end } : undefined;
}
