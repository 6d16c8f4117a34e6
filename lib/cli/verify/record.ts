/** What a program under `abreast verify` tells the command: a line of JSON for each call of a loop. */
import type { Plan } from '../../dispatch/plan';

export interface CallRecord extends Pick<
  Plan,
  'place' | 'engine' | 'parallel' | 'lanes' | 'threads' | 'bailed' | 'notes'
> {
  /** The plan, in words. */
  readonly plan: string;
  readonly independent: boolean;
  /** In milliseconds, if the call was compared. */
  readonly times?: { readonly v8: number; readonly compiled: number };
  readonly difference?: string;
  /** Why a compiled call was not compared. */
  readonly skipped?: string;
}
