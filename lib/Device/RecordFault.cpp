// Runs on the GPU, in place of an access that failed its check.
#include "Contract/Abi.h"

using namespace gpubounds::abi;

template <class T> static auto *inGlobalMemory(U64 Address) {
  return reinterpret_cast<__attribute__((address_space(1))) T *>(Address);
}

extern "C" __attribute__((noinline, cold)) void
__gpubounds_record_fault(U64 LogAddress, U64 Launch, U64 Counter, U32 Object,
                         I64 Offset, U64 Bytes, U64 ObjectBytes, U32 Operation,
                         I64 Left, I64 Right) {
  if (__atomic_fetch_add(inGlobalMemory<U64>(Counter), 1, __ATOMIC_RELAXED))
    return;
  auto *Log = inGlobalMemory<FaultLog>(LogAddress);
  U32 Slot = __atomic_fetch_add(&Log->Count, 1, __ATOMIC_RELAXED);
  if (Slot >= FaultLog::Capacity)
    return;
  volatile auto &Record = Log->Records[Slot];
  Record.Object = Object;
  Record.Operation = Operation;
  Record.Thread[0] = __nvvm_read_ptx_sreg_tid_x();
  Record.Thread[1] = __nvvm_read_ptx_sreg_tid_y();
  Record.Thread[2] = __nvvm_read_ptx_sreg_tid_z();
  Record.Block[0] = __nvvm_read_ptx_sreg_ctaid_x();
  Record.Block[1] = __nvvm_read_ptx_sreg_ctaid_y();
  Record.Block[2] = __nvvm_read_ptx_sreg_ctaid_z();
  Record.Counter = Counter;
  Record.Launch = Launch;
  Record.Offset = Offset;
  Record.Bytes = Bytes;
  Record.ObjectBytes = ObjectBytes;
  Record.Left = Left;
  Record.Right = Right;
  __nvvm_membar_sys();
  Record.IsComplete = 1;
  __nvvm_membar_sys();
}
