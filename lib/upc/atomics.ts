/** Atomic operations, from section 7.6 of UPC 1.3. Each returns the target's old value. */
import { invalidType, invalidValue } from '../errors';
import { pointerOf, type Shared } from './array';
import { agree } from './barriers';
import { elementOf, type Element, type ElementType, type ValueOf } from './elements';
import { upcError } from './errors';
import { self } from './identity';
import { allLockAlloc, allLockFree, type Lock } from './locks';
import { OPS } from './native';
import { fence, heed } from './objects';
import { spelt, takesOperator } from './operators';
import { placeOf, SharedPointer } from './pointer';

const ACCESSES = ['get', 'set', 'cswap'] as const;
const ATOMIC_OPS = [...ACCESSES, 'and', 'or', 'xor', 'add', 'sub', 'mult', 'inc', 'dec', 'min', 'max'] as const;
export type AtomicOp = (typeof ATOMIC_OPS)[number];

const OPERANDS: Partial<Record<AtomicOp, number>> = { get: 0, inc: 0, dec: 0, cswap: 2 };

function opsFor(element: Element): readonly AtomicOp[] {
  if (element.type === SharedPointer) return ACCESSES;
  if (element.View && element.bytes >= 4) return ATOMIC_OPS.filter((op) => takesOperator(element, op));
  throw invalidValue('type', 'a class of typed array with 4 or 8 bytes an element, or SharedPointer', element.type);
}

function checkOps(element: Element, ops: unknown): readonly AtomicOp[] {
  const possible = opsFor(element);
  if (ops === undefined) return possible;
  const chosen = [ops].flat().map((op) => {
    const name = spelt(possible, op);
    if (!name) throw invalidValue('Each of ops', `one of ${possible.join(', ')}`, op);
    return name;
  });
  return possible.filter((op) => chosen.includes(op));
}

export class AtomicDomain<Type extends ElementType = ElementType> {
  /** @internal A pointer is too wide for the hardware, and is changed under the lock. */
  constructor(
    readonly type: Type,
    readonly ops: readonly AtomicOp[],
    readonly lock: Lock,
  ) {}
}

/** Collective. `ops` is all that the type has, unless it is given. */
export function allAtomicDomainAlloc<Type extends ElementType>(
  type: Type,
  ops?: AtomicOp | readonly AtomicOp[],
  _hint?: unknown,
): AtomicDomain<Type> {
  const element = elementOf('type', type);
  const chosen = checkOps(element, ops);
  agree('atomicDomain', [element.code, ...chosen.map((op) => ATOMIC_OPS.indexOf(op))]);
  return new AtomicDomain(element.type as Type, chosen, allLockAlloc());
}

function checkDomain(domain: unknown): AtomicDomain {
  if (!(domain instanceof AtomicDomain)) throw invalidType('domain', 'an atomic domain', domain);
  return domain;
}

/** Collective. */
export function allAtomicDomainFree(domain: AtomicDomain | null): void {
  allLockFree(domain === null ? null : checkDomain(domain).lock);
}

function applyToPointer(lock: Lock, op: AtomicOp, target: SharedPointer, a: unknown, b: unknown): unknown {
  lock.lock();
  try {
    const old = target.get() as SharedPointer | null;
    if (op === 'set') target.set(a as SharedPointer);
    if (op === 'cswap' && (old ? old.equals(a as SharedPointer) : a === null)) target.set(b as SharedPointer);
    return old;
  } finally {
    lock.unlock();
  }
}

function applyToNumber(
  { code, staging }: Element,
  op: AtomicOp,
  target: SharedPointer,
  a: unknown,
  b: unknown,
): unknown {
  const isStep = op === 'inc' || op === 'dec';
  if (op !== 'get') staging[0] = isStep ? (typeof staging[0] === 'bigint' ? 1n : 1) : a;
  if (op === 'cswap') staging[1] = b;
  heed(self().atomic(...placeOf(target), code, OPS.indexOf(isStep ? (op === 'inc' ? 'add' : 'sub') : op), staging));
  return staging[0];
}

export type AtomicArguments<Type extends ElementType> = [
  domain: AtomicDomain<Type>,
  op: AtomicOp,
  target: Shared<Type>,
  a?: ValueOf<Type>,
  b?: ValueOf<Type>,
];

/** `'cswap'` stores `b` if the target equals `a`. */
export function atomicRelaxed<Type extends ElementType>(...given: AtomicArguments<Type>): ValueOf<Type> {
  const [domain, name, shared, a, b] = given;
  const { type, ops, lock } = checkDomain(domain);
  if (!lock.object.isLive) throw upcError('ERR_UPC_USE_AFTER_FREE', 'The atomic domain has been freed');
  const op = spelt(ops, name);
  if (!op) throw upcError('ERR_UPC_ATOMIC_DOMAIN', `The domain has ${ops.join(', ')}, and not ${String(name)}`);
  const target = pointerOf('target', shared);
  const element = target.window.typed();
  if (element.type !== type)
    throw upcError('ERR_UPC_ATOMIC_DOMAIN', `The domain is for ${type.name}, and the target is ${element.type.name}`);
  const wanted = OPERANDS[op] ?? 1;
  if ((a !== undefined) !== wanted > 0 || (b !== undefined) !== wanted > 1)
    throw invalidValue(`The operands of '${op}'`, `${wanted} in number`, given.slice(3));
  const old = element.View ? applyToNumber(element, op, target, a, b) : applyToPointer(lock, op, target, a, b);
  return old as ValueOf<Type>;
}

/** The same, with a fence on each side. */
export function atomicStrict<Type extends ElementType>(...given: AtomicArguments<Type>): ValueOf<Type> {
  fence();
  const old = atomicRelaxed(...given);
  fence();
  return old;
}

/** Whether each of these operations is one instruction of the hardware's, with no loop and no lock. */
export function atomicIsFast(type: ElementType, ops?: AtomicOp | readonly AtomicOp[], _target?: Shared): boolean {
  const element = elementOf('type', type);
  const isFast = (op: AtomicOp): boolean =>
    element.type.name.startsWith('Float') ? op === 'get' || op === 'set' : !['mult', 'min', 'max'].includes(op);
  return checkOps(element, ops).every(isFast) && element.View !== undefined;
}
