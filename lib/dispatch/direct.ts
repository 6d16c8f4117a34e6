/**
 * The short way for a call that is like its body's last: one launch, with nothing to copy, check, merge or hand back.
 * Its captures are read and its guards checked as always.
 */
import { gpuLaunches } from './gpu/lazy';
import { deviceOf } from './gpu/choice';
import type { Pass } from './job';
import { readingFor, type Ready } from './kernels';
import { crewOf, launch } from './launch';
import { Call } from './reading';
import { frame } from './shapes';
import { atOnce } from './steps';
import { cpuTarget } from './targets';

/** `site` is that of the pass, as one body may have several wrappers. */
export type Direct = Pick<Ready, 'entry' | 'variant'> & Pick<Pass, 'site'>;

export function directOf({ site }: Pass, { entry, variant, loader }: Ready): Direct | undefined {
  const { canBail, laneMemories, indexChecks, sparesLastItem } = variant.compilation;
  const isSimple = !loader && !canBail && laneMemories.length + indexChecks.length === 0 && !sparesLastItem;
  return isSimple ? { site, entry, variant } : undefined;
}

/** Gives the milliseconds from `started` that went on getting ready, or nothing if no item has run. */
export function runDirectly(pass: Pass, { site, entry, variant }: Direct, started?: number): number | undefined {
  const { loop } = pass;
  const { request, compilation, preconditions } = variant;
  const { ensure, independent = false } = loop.options;
  const suits =
    site === pass.site &&
    variant.code !== undefined &&
    request.independent === independent &&
    (compilation.gpu ? deviceOf(loop) === 'gpu' : deviceOf(loop) === 'cpu' && request.target === cpuTarget()) &&
    !(compilation.inOrder && ensure === 'parallel');
  const reading = suits && readingFor(entry, { loop, call: new Call(Infinity, Infinity) });
  if (!reading || reading.wishes.length > 0 || !preconditions.admit(frame)) return undefined;
  const ready: Ready = { kind: 'ready', entry, variant, reading, loader: undefined };
  const overhead = started === undefined ? 0 : performance.now() - started;
  if (compilation.gpu) return gpuLaunches().launchOnResidents(ready) ? overhead : undefined;
  return 'cause' in atOnce(launch(ready, 0, loop.total, crewOf(loop, ensure !== undefined))) ? undefined : overhead;
}
