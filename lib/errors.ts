import { inspect } from 'node:util';

export type KernelErrorCode =
  | 'ERR_KERNEL_NOT_NATIVE'
  | 'ERR_KERNEL_NOT_PARALLEL'
  | 'ERR_KERNEL_MISMATCH'
  | 'ERR_KERNEL_UNAVAILABLE'
  | 'ERR_KERNEL_DETACHED'
  | 'ERR_KERNEL_OUT_OF_MEMORY'
  | 'ERR_KERNEL_GPU';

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

export function detachedError(): KernelError {
  const cause = 'A buffer that the loop uses was detached, transferred or resized while the loop ran';
  return new KernelError('ERR_KERNEL_DETACHED', `${cause}. Wait for the loop to end first, or give it a copy.`);
}

export function timeoutError(timeout: number): Error {
  const error = new Error(`The loop did not end within its timeout of ${timeout} ms, and was stopped`);
  return Object.assign(error, { name: 'TimeoutError', code: 'ERR_KERNEL_TIMEOUT' });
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
