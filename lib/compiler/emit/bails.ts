/**
 * Handing items to V8: the bitmap that names them, and the log that takes their stores back.
 *
 * The control words and the bitmap change only by atomic minimum and atomic or, which commute, so relaxed order is
 * enough. A stale read only lets an item run that could have been skipped. JavaScript reads them after the join.
 */
import { CONTROL, SLOT, undoBytesFor } from '../frame';
import { collect, type BailCause, type Kernel, type Store, type Value } from '../ir/ir';
import type { Gang } from './gang';
import type { ArrayAccess } from './memory';
import { constant, typed, widthOf, zero, type Operand } from './writer';

/** An item above a bailed one gives way after this many rounds of loops that may be endless. */
const PATIENT_ROUNDS = 1 << 16;
/** Some tens of milliseconds, since a retry throws its rounds away. */
const FIRST_RETRY = 1 << 24;
const POLL_ROUNDS = 1 << 12;

/** A log entry is i64 words: the lanes that stored, the element's size, then each lane's address, then its old bits. */
const UNDO = `define internal void @undo(i64* %log, i64 %used, i64 %width, i64 %lanes) cold noinline nounwind {
entry:
  %twice = shl i64 %width, 1
  %words = add i64 %twice, 2
  br label %entries
entries:
  %end = phi i64 [ %used, %entry ], [ %at, %eachLane ]
  %at = sub i64 %end, %words
  %empty = icmp eq i64 %end, 0
  br i1 %empty, label %done, label %read
read:
  %head = getelementptr i64, i64* %log, i64 %at
  %stored = load i64, i64* %head
  %sizeAt = getelementptr i64, i64* %head, i64 1
  %size = load i64, i64* %sizeAt
  %addresses = getelementptr i64, i64* %head, i64 2
  %wanted = and i64 %stored, %lanes
  br label %eachLane
eachLane:
  %left = phi i64 [ %wanted, %read ], [ %others, %restore ]
  %none = icmp eq i64 %left, 0
  br i1 %none, label %entries, label %restore
restore:
  %lane = call i64 @llvm.cttz.i64(i64 %left, i1 true)
  %addressAt = getelementptr i64, i64* %addresses, i64 %lane
  %address = load i64, i64* %addressAt
  %to = inttoptr i64 %address to i8*
  %oldAt = getelementptr i64, i64* %addressAt, i64 %width
  %from = bitcast i64* %oldAt to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %to, i8* %from, i64 %size, i1 false)
  %less = sub i64 %left, 1
  %others = and i64 %left, %less
  br label %eachLane
done:
  ret void
}
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)`;

/** A gang has at most 32 lanes, so its bits lie in two words of the bitmap. */
const MARK = `define internal void @mark(i32* %control, i32* %bitmap, i32 %first, i64 %lanes, i1 %stops) cold noinline nounwind {
entry:
  %lane = call i64 @llvm.cttz.i64(i64 %lanes, i1 true)
  %lane32 = trunc i64 %lane to i32
  %item = add i32 %first, %lane32
  %lowestAt = getelementptr i32, i32* %control, i32 ${CONTROL.lowestBailed}
  atomicrmw min i32* %lowestAt, i32 %item monotonic
  %last = select i1 %stops, i32 %item, i32 2147483647
  %lastAt = getelementptr i32, i32* %control, i32 ${CONTROL.lastNeeded}
  atomicrmw min i32* %lastAt, i32 %last monotonic
  %word = lshr i32 %first, 5
  %bit = and i32 %first, 31
  %bit64 = zext i32 %bit to i64
  %bits = shl i64 %lanes, %bit64
  %low = trunc i64 %bits to i32
  %lowAt = getelementptr i32, i32* %bitmap, i32 %word
  atomicrmw or i32* %lowAt, i32 %low monotonic
  %rest = lshr i64 %bits, 32
  %high = trunc i64 %rest to i32
  %highAt = getelementptr i32, i32* %lowAt, i32 1
  atomicrmw or i32* %highAt, i32 %high monotonic
  ret void
}`;

export class Bails {
  /** Lane 0's item, counted from the start of the window. */
  private readonly first: Operand;
  private readonly control: Operand;
  private readonly rounds: Operand;
  private readonly nextPoll: Operand;
  private readonly logUsed: Operand;
  /** For a gang that can retry: the lanes of this attempt, those put off to the next, and the rounds that it may take. */
  private readonly attempt: { label: string; lanes: Operand; postponed: Operand; patience: Operand } | undefined;
  private readonly logs: boolean;
  /** The lanes that have logged each store that need be logged only once. */
  private readonly loggedOnce = new Map<Store, Operand>();

  /** Starts a gang. The kernel returns here if the gang's items are not needed. */
  constructor(
    private readonly gang: Gang,
    { root }: Kernel,
    private readonly inOrder: boolean,
  ) {
    const { writer, around } = gang;
    this.logs = collect(root.body, 'store').some(({ undoable }) => undoable);
    this.first = writer.cast(
      'trunc',
      writer.binary('sub', gang.position, around.frame.integer(SLOT.windowStart)),
      'i32',
    );
    this.control = around.frame.control(SLOT.control);
    writer.jumpIf(writer.compare('icmp sgt', this.first, this.word(CONTROL.lastNeeded)), true, around.exit);

    if (gang.width > 1 && collect(root.body, 'bail').some(({ cause }) => cause === 'retry')) {
      const postponed = writer.variable(gang.maskType, gang.orAllOn(gang.mask));
      const patience = writer.variable('i64', constant('i64', FIRST_RETRY));
      const label = writer.label('attempt');
      writer.jump(label);
      writer.place(label);
      gang.mask = writer.load(postponed);
      writer.store(zero(gang.maskType), postponed);
      this.attempt = { label, lanes: gang.mask, postponed, patience };
    }
    [this.rounds, this.logUsed] = [0, 0].map((start) => writer.variable('i64', constant('i64', start)));
    for (const store of collect(root.body, 'store')) {
      if (store.undoable === 'once') this.loggedOnce.set(store, writer.variable('i64', constant('i64', 0)));
    }
    this.nextPoll = writer.variable('i64', constant('i64', POLL_ROUNDS));
  }

  /** Ends the gang. Each attempt finishes at least one lane, and allows many times the rounds of the one before. */
  finish(): void {
    const { gang, attempt } = this;
    if (!attempt) return;
    const { writer } = gang;
    const patience = writer.intrinsic('umin', 'i64', [writer.load(attempt.patience), constant('i64', 2 ** 48)]);
    writer.store(writer.binary('mul', patience, 16), attempt.patience);
    writer.jumpIf(gang.any(writer.load(attempt.postponed)), true, attempt.label);
  }

  /** `lanes` has at least one lane on. Nothing means all of them. */
  handOver(lanes: Operand | undefined, cause: BailCause): void {
    const { gang, attempt } = this;
    const { writer } = gang;
    const bits = this.laneBits(lanes);
    writer.define('declare i64 @llvm.cttz.i64(i64, i1)');
    if (this.logs) {
      writer.define(UNDO);
      writer.call('@undo', 'void', [this.log(), writer.load(this.logUsed), constant('i64', gang.width), bits]);
    }
    if (cause === 'retry') {
      if (attempt) writer.store(writer.binary('or', writer.load(attempt.postponed), lanes!), attempt.postponed);
      return;
    }
    writer.define(MARK);
    const bitmap = gang.around.frame.address(SLOT.bailed, 'i32');
    const stops = constant('i1', cause === 'throw' || this.inOrder);
    writer.call('@mark', 'void', [this.control, bitmap, this.first, bits, stops]);
  }

  pollDue({ detail }: Value): Operand {
    const { writer } = this.gang;
    const rounds = writer.binary('add', writer.load(this.rounds), detail.rounds!);
    writer.store(rounds, this.rounds);
    const due = writer.compare('icmp uge', rounds, writer.load(this.nextPoll));
    return writer.intrinsic('expect', 'i1', [due, constant('i1', false)]);
  }

  overtaken(): Operand {
    const { gang } = this;
    const { writer } = gang;
    const rounds = writer.load(this.rounds);
    writer.store(writer.binary('add', rounds, POLL_ROUNDS), this.nextPoll);
    const impatient = writer.compare('icmp ugt', rounds, PATIENT_ROUNDS);
    const limit = writer.select(impatient, this.word(CONTROL.lowestBailed), this.word(CONTROL.lastNeeded));
    if (gang.width === 1) return writer.compare('icmp sgt', this.first, limit);
    return writer.compare('icmp sgt', gang.ramp(this.first, 1), writer.splat(limit, gang.width));
  }

  /** The lanes above the lowest one that is not in this loop. */
  holdsUp(): Operand {
    const { gang, attempt } = this;
    const { writer } = gang;
    if (!attempt) return constant('i1', false);
    const elsewhere = writer.binary('xor', gang.bits(attempt.lanes), gang.bits(gang.mask!));
    const above = writer.binary('or', elsewhere, writer.binary('sub', writer.like(elsewhere, 0), elsewhere));
    const impatient = writer.compare('icmp ugt', writer.load(this.rounds), writer.load(attempt.patience));
    return writer.reinterpret(writer.select(impatient, above, 0), gang.maskType);
  }

  /** Half of the log is kept for the stores that are not checked: one pass through the code, and each `once`. */
  undoFull(): Operand {
    return this.gang.writer.compare(
      'icmp ugt',
      this.gang.writer.load(this.logUsed),
      undoBytesFor(this.gang.target) / 8 / 2,
    );
  }

  logOldValue(access: ArrayAccess, store: Store): void {
    const { gang } = this;
    const { writer, width } = gang;
    const stored =
      width === 1 ? writer.cast('zext', gang.own(store.guard), 'i64') : this.laneBits(access.maskFor(store.guard));
    const logged = this.loggedOnce.get(store);
    if (!logged) return this.append(access, store, stored);
    gang.ensureActive();
    const now = writer.binary('or', writer.load(logged), stored);
    const isNew = writer.compare('icmp ne', now, writer.load(logged));
    writer.store(now, logged);
    writer.when(isNew, () => this.append(access, store, stored), { odds: 'rare' });
  }

  private append(access: ArrayAccess, { index, guard, array }: Store, stored: Operand): void {
    const { gang } = this;
    const { writer, width } = gang;
    let old = access.read(index, guard);
    if (width > 1 && !widthOf(old.type)) old = writer.splat(old, width);
    const { bytes } = array.element;
    const oldBits = writer.cast('bitcast', old, `i${8 * bytes}`);
    const addresses = writer.cast('ptrtoint', access.addresses(index), 'i64');
    for (let offset = 0; offset < bytes; offset += 8) {
      const used = writer.load(this.logUsed);
      const entry = writer.offset(this.log(), used);
      const put = (at: number, value: Operand): void =>
        writer.store(value, writer.reinterpret(writer.offset(entry, at), `${value.type}*`), ', align 8');
      put(0, stored);
      put(1, constant('i64', Math.min(bytes, 8)));
      put(2, writer.binary('add', addresses, offset));
      put(2 + width, writer.cast(bytes > 8 ? 'trunc' : 'zext', writer.binary('lshr', oldBits, 8 * offset), 'i64'));
      writer.store(writer.binary('add', used, 2 + 2 * width), this.logUsed);
    }
  }

  private laneBits(lanes: Operand | undefined): Operand {
    const { gang } = this;
    return lanes ? gang.writer.cast('zext', gang.bits(lanes), 'i64') : constant('i64', 2 ** gang.width - 1);
  }

  private log(): Operand {
    const { writer, around } = this.gang;
    const address = writer.binary(
      'add',
      around.frame.integer(SLOT.undo),
      writer.binary('mul', around.lane ?? around.worker, undoBytesFor(this.gang.target)),
    );
    return writer.cast('inttoptr', address, 'i64*');
  }

  private word(which: number): Operand {
    const { writer } = this.gang;
    return writer.assign('i32', `load atomic i32, ${typed(writer.offset(this.control, which))} monotonic, align 4`);
  }
}
