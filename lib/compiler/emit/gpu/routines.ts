/** What a CPU gets from the C library, the compiler's support library or its own instructions, and a GPU lacks. */
import { opaque } from '../opaque';
import { constant, typed, type Operand, type Writer } from '../writer';

/** Long division by powers of two of the divisor. Every doubling, halving and subtraction is exact. */
export const FMOD = `define internal double @remainder.f64(double %x, double %y) noinline nounwind readnone {
entry:
  %size = call double @llvm.fabs.f64(double %x)
  %divisor = call double @llvm.fabs.f64(double %y)
  %finite = fcmp olt double %size, 0x7FF0000000000000
  %positive = fcmp ogt double %divisor, 0.0
  %defined = and i1 %finite, %positive
  br i1 %defined, label %grow, label %undefined
grow:
  %top = phi double [ %divisor, %entry ], [ %twice, %grow ]
  %twice = fadd double %top, %top
  %fits = fcmp ole double %twice, %size
  br i1 %fits, label %grow, label %shrink
shrink:
  %step = phi double [ %top, %grow ], [ %half, %shrink ]
  %rest = phi double [ %size, %grow ], [ %left, %shrink ]
  %less = fsub double %rest, %step
  %takes = fcmp oge double %rest, %step
  %left = select i1 %takes, double %less, double %rest
  %half = fmul double %step, 0.5
  %more = fcmp ogt double %step, %divisor
  br i1 %more, label %shrink, label %done
done:
  %signed = call double @llvm.copysign.f64(double %left, double %x)
  ret double %signed
undefined:
  ret double 0x7FF8000000000000
}`;
export const FMOD_NEEDS = [
  'declare double @llvm.fabs.f64(double)',
  'declare double @llvm.copysign.f64(double, double)',
];

/** One bit of the quotient a round. The remainder is below the divisor, so only its top bit can be shifted out. */
const DIVIDE = `define internal i128 @divide.u128(i128 %a, i128 %b, i1 %wantsQuotient) noinline nounwind readnone {
entry:
  br label %round
round:
  %left = phi i32 [ 128, %entry ], [ %fewer, %round ]
  %bits = phi i128 [ %a, %entry ], [ %quotient, %round ]
  %rest = phi i128 [ 0, %entry ], [ %remainder, %round ]
  %carries = icmp slt i128 %rest, 0
  %next = lshr i128 %bits, 127
  %doubled = shl i128 %rest, 1
  %grown = or i128 %doubled, %next
  %reaches = icmp uge i128 %grown, %b
  %takes = or i1 %carries, %reaches
  %less = sub i128 %grown, %b
  %remainder = select i1 %takes, i128 %less, i128 %grown
  %shifted = shl i128 %bits, 1
  %bit = zext i1 %takes to i128
  %quotient = or i128 %shifted, %bit
  %fewer = sub i32 %left, 1
  %more = icmp ne i32 %fewer, 0
  br i1 %more, label %round, label %done
done:
  %result = select i1 %wantsQuotient, i128 %quotient, i128 %remainder
  ret i128 %result
}`;

export function divideUnsigned128(writer: Writer, a: Operand, b: Operand, wantsQuotient: boolean): Operand {
  writer.define(DIVIDE);
  return writer.call('@divide.u128', 'i128', [a, b, constant('i1', wantsQuotient)]);
}

/** The top 64 bits round as the whole does, once their lowest says whether any bit was dropped. */
export function unsigned128ToFloat(writer: Writer, x: Operand, type: string): Operand {
  // For the size of a negation, LLVM 14 would hold that this is never zero, and then find that it always is.
  const high = opaque(writer, writer.cast('trunc', writer.binary('lshr', x, 64), 'i64'));
  const dropped = writer.binary(
    'sub',
    writer.like(high, 64),
    writer.intrinsic('ctlz', 'i64', [high, constant('i1', false)]),
  );
  const by = writer.cast('zext', dropped, 'i128');
  const top = writer.binary('lshr', x, by);
  const isInexact = writer.cast('zext', writer.compare('icmp ne', writer.binary('shl', top, by), x), 'i64');
  const rounded = writer.cast('uitofp', writer.binary('or', writer.cast('trunc', top, 'i64'), isInexact), type);
  const scale = writer.cast('bitcast', writer.binary('shl', writer.binary('add', dropped, 1023), 52), 'double');
  return writer.binary('fmul', rounded, writer.cast('fptrunc', scale, type));
}

export function floatToUnsigned128(writer: Writer, given: Operand): Operand {
  const x = writer.cast('fpext', given, 'double');
  const high = writer.intrinsic('trunc', 'double', [writer.binary('fmul', x, 2 ** -64)]);
  const low = writer.binary('fsub', x, writer.binary('fmul', high, 2 ** 64));
  const [upper, lower] = [high, low].map((part) => writer.cast('zext', writer.cast('fptoui', part, 'i64'), 'i128'));
  return writer.binary('or', writer.binary('shl', upper, 64), lower);
}

/** Updates a byte or a short by exchanging the word around it, and gives its old value. */
export function updateInWord(writer: Writer, address: Operand, update: (old: Operand) => Operand): Operand {
  const type = address.type.slice(0, -1);
  const skew = writer.binary('and', writer.cast('ptrtoint', address, 'i64'), 3);
  const bytes = writer.offset(writer.reinterpret(address, 'i8*'), writer.binary('sub', writer.like(skew, 0), skew));
  const word = writer.reinterpret(bytes, 'i32*');
  const shift = writer.cast('trunc', writer.binary('mul', skew, 8), 'i32');
  const again = writer.label('exchange');
  writer.jump(again);
  writer.place(again);
  const seen = writer.assign('i32', `load atomic i32, ${typed(word)} monotonic, align 4`);
  const old = writer.cast('trunc', writer.binary('lshr', seen, shift), type);
  const flipped = writer.binary('shl', writer.cast('zext', writer.binary('xor', old, update(old)), 'i32'), shift);
  const wanted = writer.binary('xor', seen, flipped);
  const pair = writer.assign(
    '{ i32, i1 }',
    `cmpxchg ${typed(word)}, ${typed(seen)}, ${typed(wanted)} monotonic monotonic`,
  );
  writer.jumpIf(writer.assign('i1', `extractvalue ${typed(pair)}, 1`), false, again);
  return old;
}
