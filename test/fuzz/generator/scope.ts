/** What the code being generated may use. */
import type { Choices } from '../choices';
import type { Habit } from './sharing';

/** Each kernel uses only some of the language. With all of it in each, few would narrow, or run in parallel. */
export interface Features {
  readonly flavour: 'integer' | 'float' | 'mixed';
  readonly bigints: boolean;
  readonly throws: boolean;
  /** Whether items may touch each other's elements. */
  readonly dependent: boolean;
  /** Whether booleans, null and undefined may stand in for numbers. */
  readonly loose: boolean;
  readonly maths: boolean;
  /** Whether the body stores nothing, and only returns a value. */
  readonly pure: boolean;
  /** How items update the state that they share. Most kernels have none. */
  readonly habits: readonly Habit[];
  readonly binary: boolean;
  readonly objects: false | 'local' | 'captured';
  readonly catches: boolean;
  /** Whether some items log, which hands them to V8 without ending the loop. */
  readonly logs: boolean;
}

/** How the elements of an output are shared out: each item owns `stride` of them in a row. */
export interface Layout {
  readonly stride: string;
  /** The first of the item's elements. */
  readonly first: string;
}

export const INPUTS = ['a', 'b', 'c'] as const;
export const OUTPUTS = ['out', 'aux'] as const;
export const BIG_INPUTS = ['p', 'q'] as const;
export const ARRAYS = [...OUTPUTS, 'big', 'seen', ...INPUTS, ...BIG_INPUTS, 'idx'] as const;

export type ArrayName = (typeof ARRAYS)[number];
export type Output = (typeof OUTPUTS)[number] | 'big';

export class Kernel {
  /** For each array, expressions for the lengths that would keep its accesses in range. */
  readonly lengths = new Map<ArrayName, Set<string>>();
  private names = 0;

  constructor(
    readonly features: Features,
    readonly layouts: Readonly<Record<Output, Layout>>,
  ) {}

  fresh(prefix: string): string {
    return `${prefix}${this.names++}`;
  }

  needs(array: ArrayName, length: string): void {
    this.lengths.set(array, (this.lengths.get(array) ?? new Set<string>()).add(length));
  }
}

export interface Variable {
  readonly name: string;
  readonly type: 'number' | 'bigint' | 'function' | 'record' | 'list';
  readonly mutable?: boolean;
  /** For a loop counter: an expression that it usually stays below. */
  readonly limit?: string;
}

/** A statement's lines, and the variables that it leaves in scope. */
export type Made = readonly [lines: string[], ...declared: Variable[]];

export interface Scope {
  readonly draw: Choices;
  readonly kernel: Kernel;
  readonly variables: readonly Variable[];
  /** The statements that leave an enclosing statement. */
  readonly jumps: readonly string[];
  /** How many more levels of expressions, and of statements, may nest. */
  readonly depth: number;
  readonly nesting: number;
  readonly loops: number;
  /** Makes what `return` gives, unless that is ignored. */
  readonly returns?: (scope: Scope) => string;
  readonly inFunction: boolean;
}

export const declare = (scope: Scope, ...variables: Variable[]): Scope => ({
  ...scope,
  variables: [...scope.variables, ...variables],
});

export const deeper = (scope: Scope): Scope => ({ ...scope, depth: scope.depth - 1 });

export const namesOf = (scope: Scope, test: (variable: Variable) => boolean | undefined): string[] =>
  scope.variables.filter(test).map(({ name }) => name);
