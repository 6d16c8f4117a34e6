/** libm rounds some results the other way from V8. */
export const LIBM_TOLERANCE = 1e-9;
