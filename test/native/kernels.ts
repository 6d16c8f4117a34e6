// Small kernels written directly in LLVM IR, for testing the addon without the compiler.
import { addon, type Code } from '../../dist/addon';

/** The frame is there both as `double* %frame` and as `i64* %words`. */
export function kernel(body: string, declarations = ''): string {
  return `${declarations}
define void @kernel(double* %frame, i64 %begin, i64 %end, i64 %worker) {
entry:
  %words = bitcast double* %frame to i64*
${body}
  ret void
}`;
}

/** Runs `body` for each `%i` of a piece. `%a` and `%b` are the two views given to `frameOf`. */
export function loopKernel(body: string, declarations = ''): string {
  return kernel(
    `%first = bitcast double* %frame to i32**
     %a = load i32*, i32** %first
     %second = getelementptr i32*, i32** %first, i64 1
     %b = load i32*, i32** %second
     br label %loop
   loop:
     %i = phi i64 [ %begin, %entry ], [ %next, %loop ]
     ${body}
     %next = add nsw i64 %i, 1
     %more = icmp slt i64 %next, %end
     br i1 %more, label %loop, label %done
   done:`,
    declarations,
  );
}

export function frameOf(a: ArrayBufferView, b: ArrayBufferView): Float64Array {
  return new Float64Array(BigUint64Array.from([a, b], (view) => BigInt(addon().addressOf(view))).buffer);
}

export function compile(ir: string): Code {
  return addon().compile(ir, addon().host(), 'default<O2>');
}

/** Adds 1 to `frame[i]` for each item. */
export const INCREMENT = loopKernel(`
  %slot = getelementptr double, double* %frame, i64 %i
  %old = load double, double* %slot
  %new = fadd double %old, 1.0
  store double %new, double* %slot`);
