/** An object that is out of direct reach has a mirror, which compiled loops use as if it were the object. */
import { addon } from '../addon';
import { markShared } from '../dispatch/intrinsics';
import { markMirror } from '../dispatch/mirrors';
import type { Interval } from '../dispatch/gpu/moves';
import { MYTHREAD, self } from './identity';
import type { SharedObject } from './objects';

/** As in native/pgas/transport.h. */
const [GET, PUT] = [0, 1];
const LARGE = 1 << 24;

/** Its pages cost nothing until they are fetched into. */
function newBuffer(bytes: number): ArrayBuffer | undefined {
  return bytes < LARGE || addon().hasRoomFor(bytes) ? new ArrayBuffer(bytes) : undefined;
}

export function mirrorOf(object: SharedObject): ArrayBuffer | undefined {
  const { id, isSpread, partBytes } = object;
  const buffer = isSpread ? self().mapMirror(id) : newBuffer(object.total);
  if (!buffer) return undefined;
  const bytes = new Uint8Array(buffer);
  const transfer = (direction: number) => (intervals: readonly Interval[]) => {
    const bounds = new Float64Array(2 * intervals.length);
    intervals.forEach(({ start, end }, k) => ([bounds[2 * k], bounds[2 * k + 1]] = [start, end]));
    if (intervals.length > 0) self().transferImage(direction, id, bytes, bounds);
  };
  const own = isSpread ? { start: MYTHREAD * partBytes, end: (MYTHREAD + 1) * partBytes } : { start: 0, end: 0 };
  markShared(buffer);
  const copies = (other: ArrayBufferLike): boolean => object.isOthersPart(other);
  markMirror(buffer, { bytes, own, copies, fetch: transfer(GET), send: transfer(PUT) });
  return buffer;
}
