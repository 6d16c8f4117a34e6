// The text of a script as V8 compiled it, which after a loader or bundler is not the text of any file.

import type { Debugger, InspectorNotification } from 'node:inspector';
import { withDebugger } from './debugger.js';
import { post } from './inspector.js';
import type { Location } from './snapshot.js';

export interface Script {
  readonly text: string;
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

type Parsed = Debugger.ScriptParsedEventDataType & { embedderName?: string };

/** The word, or an escape for one of its letters. */
const EVAL = /\beval\b|\\u\{?0*(?:65|76|61|6[cC])/;
const MAX_CACHED_SCRIPTS = 16;
const scripts = new Map<string, Script>();

export function getScript(scriptId: string): Script {
  let script = scripts.get(scriptId);
  if (!script) {
    script = fetchScript(scriptId);
    if (scripts.size === MAX_CACHED_SCRIPTS) scripts.clear();
    scripts.set(scriptId, script);
  }
  return script;
}

function fetchScript(scriptId: string): Script {
  let parsed: Parsed | undefined;
  const onParsed = ({ params }: InspectorNotification<Parsed>) => {
    if (params.scriptId === scriptId) parsed = params;
  };
  const { scriptSource: text } = withDebugger(
    (session) => post<Debugger.GetScriptSourceReturnType>(session, 'Debugger.getScriptSource', { scriptId }),
    onParsed,
  );
  if (!parsed) throw new Error(`Script ${scriptId} was not reported`);
  return {
    text,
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
  const lineEnd = /\r\n?|[\n\u2028\u2029]/g;
  for (let skipped = 0; skipped < line; skipped++) if (!lineEnd.test(script.text)) return undefined;
  const offset = lineEnd.lastIndex + location.columnNumber - (line === 0 ? script.startColumn : 0);
  const start = script.text.lastIndexOf(source, offset);
  const end = start + source.length;
  return start >= 0 && offset < end ? { start, end } : undefined;
}
