/** Unified Parallel C's library, for Node. docs/upc.md is its manual. */
import { world } from './upc/identity';
import { becomeRank } from './upc/ranks';

export { allAlloc, allFree, alloc, free, globalAlloc, sharedArray, type SharedArrayOptions } from './upc/allocation';
export { SharedArray, type Shared } from './upc/array';
export {
  allAtomicDomainAlloc,
  allAtomicDomainFree,
  atomicIsFast,
  atomicRelaxed,
  atomicStrict,
  type AtomicDomain,
  type AtomicOp,
} from './upc/atomics';
export { barrier, notify, wait } from './upc/barriers';
export {
  broadcast,
  broadcast as allBroadcast,
  exchange,
  exchange as allExchange,
  gather,
  gather as allGather,
  gatherAll,
  gatherAll as allGatherAll,
  IN_ALLSYNC,
  IN_MYSYNC,
  IN_NOSYNC,
  OUT_ALLSYNC,
  OUT_MYSYNC,
  OUT_NOSYNC,
  permute,
  permute as allPermute,
  scatter,
  scatter as allScatter,
} from './upc/collectives';
export * from './upc/copies';
export type { ElementType, NumericType, ValueOf } from './upc/elements';
export type { UpcErrorCode } from './upc/errors';
export { forall, type Affinity } from './upc/forall';
export { MYTHREAD, THREADS } from './upc/identity';
export { Layout, type LayoutOptions, type PointerColumns, type PointerValue } from './upc/layout';
export * from './upc/locks';
export type { Traffic } from './upc/mpi';
export { fence } from './upc/objects';
export type { Op } from './upc/operators';
export { SharedPointer, type CastOptions } from './upc/pointer';
export * from './upc/queries';
export { traffic } from './upc/ranks';
export { allReduce, prefixReduce, prefixReduce as allPrefixReduce, reduce } from './upc/reductions';
export type { Block } from './upc/shapes';
export { globalExit, spmd, type SpmdOptions } from './upc/spmd';

if (world) becomeRank();
