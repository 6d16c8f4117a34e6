/** A place in the source text of one function. */
export interface Place {
  /** Shared by the places of one function, so that a copy of a kernel holds the text once. */
  readonly within: { readonly source: string };
  readonly start: number;
  readonly end: number;
  /** The reference of the captured function. */
  readonly owner?: number;
}

/** Why a loop cannot be compiled, or cannot run in parallel, and what the user can do about it. */
export interface Obstacle {
  readonly cause: string;
  readonly remedy: string;
  /** The expression at fault, if there is one. */
  readonly place?: Place;
  /** The body as a whole is too much for the compiler. */
  readonly isLimit?: boolean;
}

/** Leaves the loop to V8. It blames the user's code; any other error from the compiler blames the compiler. */
export class Unsupported extends Error {
  readonly obstacle: Obstacle;

  constructor(
    cause: string,
    remedy: string,
    /** The whole body is at fault, not just the branch that was being lowered. */
    readonly isLimit = false,
    place?: Place,
  ) {
    super(cause);
    this.obstacle = { cause, remedy, place, isLimit };
  }

  static from({ cause, remedy, place, isLimit }: Obstacle): Unsupported {
    return new Unsupported(cause, remedy, isLimit, place);
  }
}

const LONGEST_QUOTE = 60;

/** The user's text at a place, on one line and in backquotes. */
export function quote({ within: { source }, start, end }: Place): string {
  const text = source.slice(start, end).replace(/\s+/g, ' ');
  return `\`${text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text}\``;
}

export function tooLarge(what: string): Unsupported {
  return new Unsupported(`the body ${what}`, 'split it into several smaller loops', true);
}

/** The parser and the compiler recurse, so the stack is what limits how deeply code may nest. */
export function isStackOverflow(error: unknown): boolean {
  return /Maximum call stack size exceeded|Not enough stack space/.test(String(error));
}

export const tooDeep = (): Unsupported => tooLarge('nests its statements or expressions too deeply');
