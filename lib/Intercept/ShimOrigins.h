// The part of the shim that notes how pointers were made. Host/Origins adds the
// calls. A note holds only for the value that it was made for, since code
// without the plugin may have put another in that one's place.
#pragma once

#include "Format/Abi.h"

namespace __gpubounds_shim {

using namespace gpubounds::abi;

/// What is on its way to a function, from one, or to the next launch.
struct InTransit {
  PointerOrigin Passed[NumResultSlots + NumArgumentSlots];
  struct {
    U64 Key;
    OriginLoan *Loan;
  } Offered[NumArgumentSlots];
  const ArgumentOrigins *Launched;
};

/// Shared by all objects. Its name changes with its layout.
inline thread_local InTransit TransitV3;

static const ArgumentOrigins *takeOrigins() {
  const ArgumentOrigins *List = TransitV3.Launched;
  TransitV3.Launched = nullptr;
  return List;
}

static void narrow(PointerOrigin *Own, U64 Bytes) {
  U64 Start = reinterpret_cast<U64>(Own->Pointer);
  U64 End = Start + Bytes < Start ? Start : Start + Bytes;
  Own->PartStart = Own->PartStart > Start ? Own->PartStart : Start;
  Own->PartEnd = Own->PartEnd && Own->PartEnd < End ? Own->PartEnd : End;
}

/// \p From is null if nothing is known of \p Pointer.
static void put(PointerOrigin &Into, U64 Key, const void *Pointer,
                const PointerOrigin *From) {
  Into = From ? *From : PointerOrigin{0, Pointer, Pointer};
  Into.Key = Key, Into.Pointer = Pointer;
}

/// The key of all notes of a variable that unseen code may write at any time.
constexpr U64 Closed = U64(1) << 63;

static bool isOpen(const OriginTable *Table) {
  return Table->Notes && Table->Notes->Key != Closed;
}

static void setKeys(const OriginTable *Table, U64 Key) {
  for (U64 I = 0; I <= Table->Mask; ++I)
    Table->Notes[I].Key = Key;
}

// Only Shim.cpp includes this.
// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

void __gpubounds_put(PointerOrigin *Into, const void *Pointer,
                     const PointerOrigin *From) {
  put(*Into, 1, Pointer, From);
}

void __gpubounds_pass(U32 Slot, U64 Key, const void *Pointer,
                      const PointerOrigin *From) {
  put(TransitV3.Passed[Slot], Key, Pointer, From);
}

void __gpubounds_receive(PointerOrigin *Into, U32 Slot, U64 Key,
                         const void *Pointer) {
  PointerOrigin &Noted = TransitV3.Passed[Slot];
  put(*Into, Key, Pointer,
      Noted.Key == Key && Noted.Pointer == Pointer ? &Noted : nullptr);
  Noted.Key = 0;
}

void __gpubounds_unpass(U32 Slot) { TransitV3.Passed[Slot].Key = 0; }

// These two leave what the taker of Loan, which may be null, has kept up to
// date.

void __gpubounds_clear(const OriginTable *Table, const OriginLoan *Loan) {
  if (isOpen(Table) && !(Loan && Loan->IsTaken))
    setKeys(Table, 0);
}

void __gpubounds_close(const OriginTable *Table, const OriginLoan *Loan) {
  if (Table->Notes && !(Loan && Loan->IsTaken))
    setKeys(Table, Closed);
}

void __gpubounds_open(OriginTable *Table, PointerOrigin *Notes, U64 Count) {
  *Table = {Notes, Count - 1, 0};
  setKeys(Table, 0);
}

void __gpubounds_forget(const OriginTable *Table, U64 Offset, U64 Bytes) {
  constexpr U64 Word = sizeof(void *);
  U64 Before = (Table->Start + Offset) % Word;
  Offset -= Before, Bytes += Before;
  for (U64 I = 0; Table->Notes && I <= Table->Mask && I * Word < Bytes; ++I)
    if (U64 &Key = Table->noteAt(Offset + I * Word).Key;
        Key - Table->keyOf(Offset) < Bytes)
      Key = 0;
}

void __gpubounds_store(const OriginTable *Table, U64 Offset,
                       const void *Pointer, const PointerOrigin *From) {
  if ((Table->Start + Offset) % sizeof Pointer)
    __gpubounds_forget(Table, Offset, sizeof Pointer);
  else if (isOpen(Table))
    put(Table->noteAt(Offset), Table->keyOf(Offset), Pointer, From);
}

void __gpubounds_load(PointerOrigin *Into, const OriginTable *Table, U64 Offset,
                      const void *Pointer) {
  const PointerOrigin *Noted = Table->find(Offset);
  put(*Into, 1, Pointer, Noted && Noted->Pointer == Pointer ? Noted : nullptr);
}

/// \p Result is what the allocator was given to fill.
void __gpubounds_allocated(const OriginTable *Table, U64 Offset,
                           const void *Result) {
  PointerOrigin New{1, nullptr, nullptr, true};
  if (!Result)
    return;
  __builtin_memcpy(static_cast<void *>(&New.Base), Result, sizeof New.Base);
  __gpubounds_store(Table, Offset, New.Base, &New);
}

__attribute__((noinline)) void __gpubounds_copy(const OriginTable *To,
                                                U64 ToOffset,
                                                const OriginTable *From,
                                                U64 FromOffset, U64 Bytes) {
  __gpubounds_forget(To, ToOffset, Bytes);
  for (U64 I = 0; From->Notes && I <= From->Mask; ++I)
    if (const PointerOrigin &Note = From->Notes[I]; Note.Key)
      if (U64 At = Note.Key - From->keyOf(FromOffset);
          At < Bytes && Bytes - At >= sizeof Note.Pointer)
        __gpubounds_store(To, ToOffset + At, Note.Pointer, &Note);
}

void __gpubounds_lend(OriginLoan *Loan, U32 Slot, U64 Key,
                      const OriginTable *Table, U64 Offset) {
  *Loan = {{Table->Notes, Table->Mask, Table->Start + Offset}, false};
  TransitV3.Offered[Slot] = {Key, Loan};
}

void __gpubounds_unlend(U32 Slot) { TransitV3.Offered[Slot].Key = 0; }

void __gpubounds_borrow(OriginTable *Into, U32 Slot, U64 Key) {
  auto [For, Loan] = TransitV3.Offered[Slot];
  __gpubounds_unlend(Slot);
  *Into = {};
  if (For == Key)
    *Into = Loan->Table, Loan->IsTaken = true;
}

/// \p Table is that of the variable at \p Holder.
void __gpubounds_list(ArgumentOrigins *Into, U64 Param, void *const *Arguments,
                      const OriginTable *Table, U64 Holder) {
  *Into = {Param + 1, *Table};
  Into->Table.Start += reinterpret_cast<U64>(Arguments[Param]) - Holder;
}

void __gpubounds_launching(const ArgumentOrigins *List) {
  TransitV3.Launched = List;
}

} // extern "C"
// NOLINTEND(misc-definitions-in-headers)

} // namespace __gpubounds_shim
