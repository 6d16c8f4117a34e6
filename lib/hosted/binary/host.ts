import type { Library } from '../collections/library';
import type { Primitives } from '../primitives';
import type * as atomics from './atomics';
import type * as buffers from './buffers';
import type * as bytes from './bytes';
import type * as typedArrays from './typed-arrays';

type Helpers = typeof atomics & typeof buffers & typeof bytes & typeof typedArrays;

/** What `this` is in the functions of this folder. */
export interface Host extends Primitives, Helpers, Pick<Library, 'byKind' | 'toInteger'> {}
