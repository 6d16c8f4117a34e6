import { invalidType, outOfRange } from '../errors';

export type UpcErrorCode =
  | 'ERR_UPC_ABORTED'
  | 'ERR_UPC_AFFINITY'
  | 'ERR_UPC_ATOMIC_DOMAIN'
  | 'ERR_UPC_BARRIER_MISMATCH'
  | 'ERR_UPC_BARRIER_ORDER'
  | 'ERR_UPC_COLLECTIVE_MISMATCH'
  | 'ERR_UPC_DEADLOCK'
  | 'ERR_UPC_DOUBLE_FREE'
  | 'ERR_UPC_GENERIC_POINTER'
  | 'ERR_UPC_GLOBAL_EXIT'
  | 'ERR_UPC_IN_FORALL'
  | 'ERR_UPC_INVALID_CAST'
  | 'ERR_UPC_INVALID_FREE'
  | 'ERR_UPC_INVALID_PERMUTATION'
  | 'ERR_UPC_LOCK_HELD'
  | 'ERR_UPC_LOCK_NOT_HELD'
  | 'ERR_UPC_MISALIGNED'
  | 'ERR_UPC_MPI'
  | 'ERR_UPC_NESTED_JOB'
  | 'ERR_UPC_OUT_OF_BOUNDS'
  | 'ERR_UPC_OUT_OF_MEMORY'
  | 'ERR_UPC_OVERFLOW'
  | 'ERR_UPC_OVERLAP'
  | 'ERR_UPC_THREAD_EXIT'
  | 'ERR_UPC_THREAD_THREW'
  | 'ERR_UPC_TOO_LARGE'
  | 'ERR_UPC_UNRELATED_POINTERS'
  | 'ERR_UPC_USE_AFTER_FREE';

export function upcError(code: UpcErrorCode, message: string, Class: ErrorConstructor = Error): Error {
  return Object.assign(new Class(message), { code });
}

export function checkInteger(name: string, value: unknown, least = 0, most = Number.MAX_SAFE_INTEGER): number {
  if (Number.isInteger(value) && (value as number) >= least && (value as number) <= most) return (value as number) + 0;
  if (typeof value !== 'number') throw invalidType(name, 'an integer', value);
  const isOpen = most === Number.MAX_SAFE_INTEGER;
  const expected = least === -most ? 'below 2^53 in size' : `from ${least} to ${isOpen ? '2^53 - 1' : most}`;
  throw outOfRange(name, `an integer ${expected}`, value);
}

export function checkProduct(what: string, a: number, b: number): number {
  if (!Number.isSafeInteger(a * b)) throw upcError('ERR_UPC_OVERFLOW', `${what} is 2^53 or more`, RangeError);
  return a * b;
}

export function hasCode(error: unknown, code: UpcErrorCode): boolean {
  return (error as { code?: unknown } | undefined)?.code === code;
}
