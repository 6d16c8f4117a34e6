import type { Builder } from '../ir/builder';
import type { MachineType, Value } from '../ir/ir';
import type { Knowledge } from '../ranges/knowledge';
import type { Target } from '../target';
import type { Types } from './types';

/** What narrowing one statement has to hand. */
export interface Step {
  readonly builder: Builder;
  readonly target: Target;
  readonly types: Types;
  readonly known: Knowledge;
  /** The machine value of a source value, in the type that it was made in. */
  held(value: Value): Value;
}

/** A source value in a type that holds it here. */
export function exactly(step: Step, value: Value, type: MachineType): Value {
  return step.builder.value('convert', type, [step.held(value)]);
}
