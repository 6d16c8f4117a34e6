/** Follows source maps back to the file that the user wrote. It reads only `data:` URLs and local files. */
import { readFileSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type * as Mapping from '@jridgewell/trace-mapping';
import type { Position } from './closure';
import { LINE_END } from './closure/scripts';

/** Counted from 1. */
export interface Origin {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** The whole file, if it can be had. */
  text(): string | undefined;
}

const MAP_COMMENT = /^\/\/[#@] sourceMappingURL=(\S+)\s*$/gm;
const DATA_URL = /^data:[^,]*?(;base64)?,/;

// eslint-disable-next-line @typescript-eslint/no-require-imports -- most scripts have no map
const mapping = () => require('@jridgewell/trace-mapping') as typeof Mapping;

const maps = new WeakMap<object, Mapping.TraceMap | undefined>();

/** A broken map or a missing file only makes a message poorer. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

const urlOf = (name: string): string => (isAbsolute(name) ? pathToFileURL(name).href : name);
const pathOf = (name: string): string => attempt(() => fileURLToPath(name)) ?? name;
const read = (name: string): string | undefined => attempt(() => readFileSync(new URL(urlOf(name)), 'utf8'));

function loadMap(name: string, text = ''): Mapping.TraceMap | undefined {
  const link = [...text.matchAll(MAP_COMMENT)].at(-1)?.[1];
  if (!link) return undefined;
  const inline = DATA_URL.exec(link);
  const url = inline ? urlOf(name) : new URL(link, urlOf(name)).href;
  const data = link.slice(inline?.[0].length);
  const json = !inline ? read(url) : inline[1] ? Buffer.from(data, 'base64').toString() : decodeURIComponent(data);
  return json === undefined ? undefined : new (mapping().FlattenMap)(json, url);
}

function mapOf({ name, script }: Position): Mapping.TraceMap | undefined {
  if (!script) return loadMap(name, read(name));
  if (!maps.has(script)) maps.set(script, loadMap(name, script.text));
  return maps.get(script);
}

function mapped(position: Position): Origin | undefined {
  const map = mapOf(position);
  if (!map) return undefined;
  const { originalPositionFor, sourceContentFor } = mapping();
  const { source, line, column } = originalPositionFor(map, { line: position.line, column: position.column - 1 });
  if (source === null) return undefined;
  return { file: pathOf(source), line, column: column + 1, text: () => sourceContentFor(map, source) ?? read(source) };
}

export function originOf(position: Position): Origin {
  const { name, script, line, column } = position;
  const text = (): string | undefined => {
    const saved = read(name);
    if (script?.startLine !== 0 || script.startColumn !== 0) return saved;
    // Stripping types leaves blanks in their place. Any other difference means that the file is not what runs.
    const lengthOfLine = (whole?: string) => whole?.split(LINE_END)[line - 1]?.length;
    return lengthOfLine(saved) === lengthOfLine(script.text) ? saved : script.text;
  };
  return attempt(() => mapped(position)) ?? { file: pathOf(name), line, column, text };
}

export function placeOf({ file, line, column }: Origin): string {
  return `${file}:${line}:${column}`;
}
