/** What is remembered of one body's text, across its calls and its closures. */
import { types } from 'node:util';
import { invalidType } from '../errors';
import type { AnyFunction } from './closure';
import type { Direct } from './direct';
import type { Devices } from './gpu/choice';
import { makePlainLoop, sharedPlainLoop, signatureOf, type PlainLoop } from './in-v8';
import { sourceOf } from './intrinsics';
import type { Kernels } from './kernels';
import type { Loop } from './loop';

const MOST_SITES = 512;
/** In milliseconds. A loop of its own takes about a fiftieth of this to make. */
const EARNS_OWN_LOOP = 0.5;

const COPY_WARM_UP = 16;

const HEAD = /^[\w$\s]*\(/;
const LOOPS_OR_CALLS = /\b(?:for|while|new)\b|[\w$.)\]`](?<!\bMath\.\w+|\bif|\breturn)\s*[(`]/;

/** All times are in milliseconds. */
export class Site {
  /** In V8, as last measured. */
  timePerItem = 0;
  /** In compiled code, beyond the overhead. */
  nativeTimePerItem = 0;
  /** How many items that was measured over. */
  nativeItems = 0;
  untimedCalls = 0;
  untimedLaunches = 0;
  /** The time spent in V8, or saved by compiled code, that no compiling has yet been set against. */
  credit = 0;
  /** The time that a warm call takes to read its captures and check its guards. */
  overhead = 0;
  /** What compiling is expected to take, once the body has been lowered. */
  compileTime = 0;
  /** Whether the last attempt found code to run. */
  isWarm = false;
  /** Whether it spent long on copying plain arrays and objects. */
  copies = false;
  /** How much of the next copy's time may go on warming its code up. */
  copyWarmUp = COPY_WARM_UP;
  /** Whether it reaches other processes. In V8 a few items then wait for round trips, which no sample shows. */
  usesMirrors = false;
  hasTried = false;
  /** Whether it used a device array, when `'auto'` last looked. */
  hadResidents: boolean | undefined;
  hasWarned = false;
  /** By signature, and then by name. */
  readonly wrappers: Map<string, { readonly body: AnyFunction; readonly site: Site }>[] = [];
  kernels: Kernels | undefined;
  devices: Devices | undefined;
  direct: Direct | undefined;
  private readonly ownLoops: PlainLoop[] = [];

  private isStraight: boolean | undefined;

  constructor(public source: string) {}

  /** Whether the text alone shows that no item takes long. It guides only the choice of engine. */
  get hasShortItems(): boolean {
    return (this.isStraight ??= !LOOPS_OR_CALLS.test(this.source.replace(HEAD, '')));
  }

  release(): void {
    this.kernels?.release();
    this.wrappers.forEach((named) => named.forEach(({ site }) => site.release()));
  }

  /** `owner` is the site that keeps the time, if this is one of its wrappers. */
  plainLoop(loop: Loop, owner: Site): PlainLoop {
    const own = this.ownLoops[signatureOf(loop)];
    if (own) return own;
    return owner.credit < EARNS_OWN_LOOP && !owner.hasTried
      ? sharedPlainLoop(loop)
      : (this.ownLoops[signatureOf(loop)] = makePlainLoop(loop));
  }
}

/** By the length of the text, as hashing a text costs more than a small loop does. */
const sites = new Map<number, Site[]>();
const oldestFirst: Site[] = [];

export function siteOf({ body }: Loop): Site {
  const source = sourceOf(body);
  for (const known of sites.get(source.length) ?? []) {
    if (known.source !== source) continue;
    // The same string may come again, and then compares at once.
    known.source = source;
    return known;
  }

  if (types.isAsyncFunction(body) || types.isGeneratorFunction(body)) {
    throw invalidType('body', 'a plain function, as nothing would wait for an async one or resume a generator', body);
  }
  const site = new Site(source);
  sites.set(source.length, [site, ...(sites.get(source.length) ?? [])]);
  if (oldestFirst.push(site) > MOST_SITES) {
    const { length } = oldestFirst.shift()!.source;
    const alike = sites.get(length)!;
    alike.pop()!.release();
    if (alike.length === 0) sites.delete(length);
  }
  return site;
}
