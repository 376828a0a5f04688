// Runs on the GPU, in place of an access that failed its check.
#include "Device/OnGpu.h"

using namespace gpubounds::abi;

extern "C" __attribute__((noinline, cold)) void
__gpubounds_record_fault(U64 LogAddress, U64 Launch, U64 Counter, U64 Origin,
                         U64 Start, I64 Offset, U64 Bytes, U64 ObjectBytes,
                         Failure Cause, U32 Operation, I64 Left, I64 Right) {
  if (__atomic_fetch_add(inGlobalMemory<U64>(Counter), 1, __ATOMIC_RELAXED))
    return;
  auto *Log = inGlobalMemory<FaultLog>(LogAddress);
  U32 Slot = __atomic_fetch_add(&Log->Count, 1, __ATOMIC_RELAXED);
  if (Slot >= FaultLog::Capacity)
    return;
  volatile auto &Record = Log->Records[Slot];
  Record.Cause = Cause;
  Record.Operation = Operation;
  Record.Thread[0] = __nvvm_read_ptx_sreg_tid_x();
  Record.Thread[1] = __nvvm_read_ptx_sreg_tid_y();
  Record.Thread[2] = __nvvm_read_ptx_sreg_tid_z();
  Record.Block[0] = __nvvm_read_ptx_sreg_ctaid_x();
  Record.Block[1] = __nvvm_read_ptx_sreg_ctaid_y();
  Record.Block[2] = __nvvm_read_ptx_sreg_ctaid_z();
  Record.Counter = Counter;
  Record.Origin = Origin;
  Record.Launch = Launch;
  Record.Start = Start;
  Record.Offset = Offset;
  Record.Bytes = Bytes;
  Record.ObjectBytes = ObjectBytes;
  Record.Left = Left;
  Record.Right = Right;
  __nvvm_membar_sys();
  Record.IsComplete = 1;
  __nvvm_membar_sys();
}
