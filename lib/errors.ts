import { inspect } from 'node:util';

export type KernelErrorCode =
  'ERR_KERNEL_NOT_NATIVE' | 'ERR_KERNEL_NOT_PARALLEL' | 'ERR_KERNEL_MISMATCH' | 'ERR_KERNEL_UNAVAILABLE';

/** A loop could not run in the way that the caller asked for. */
export class KernelError extends Error {
  override readonly name = 'KernelError';

  constructor(
    readonly code: KernelErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export function describe(value: unknown): string {
  return inspect(value, { depth: 1, breakLength: Infinity, maxArrayLength: 4, maxStringLength: 40 });
}

export function invalidType(name: string, expected: string, value: unknown): TypeError {
  const error = new TypeError(`${name} must be ${expected}, but is ${describe(value)}`);
  return Object.assign(error, { code: 'ERR_INVALID_ARG_TYPE' });
}

export function outOfRange(name: string, expected: string, value: unknown): RangeError {
  const error = new RangeError(`${name} must be ${expected}, but is ${describe(value)}`);
  return Object.assign(error, { code: 'ERR_OUT_OF_RANGE' });
}

export function invalidValue(name: string, expected: string, value: unknown): TypeError {
  return Object.assign(invalidType(name, expected, value), { code: 'ERR_INVALID_ARG_VALUE' });
}
