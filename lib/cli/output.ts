/** What the commands have in common: their exit codes, and `--json`. */
import { types } from 'node:util';

export const EXIT = {
  ok: 0,
  /** The command did its work, and found a fault. */
  failed: 1,
  usage: 2,
  /** The command could not do its work. */
  unable: 3,
} as const;

export interface Output {
  /** Standard output then holds one JSON value, and nothing else. */
  readonly json?: boolean;
}

/** A mistake on the command line that only a command can see. */
export class UsageError extends Error {}

export function toJson(value: object): string {
  const plain = (_: string, each: unknown): unknown => {
    if (typeof each === 'bigint' || (typeof each === 'number' && !Number.isFinite(each))) return String(each);
    return types.isTypedArray(each) || types.isMap(each) || types.isSet(each) ? [...each] : each;
  };
  return JSON.stringify(value, plain, 2);
}

export const printJson = (value: object): void => console.log(toJson(value));
