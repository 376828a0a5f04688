// How a kernel hands a suspect access to Inspect.cpp. To spare registers, it
// notes in its stack only what varies, and a table says where the rest is.
#pragma once

#include "Format/DeviceAbi.h"

namespace gpubounds::inspection {

using abi::I64;
using abi::U32;
using abi::U64;

/// An entry of the table is an Operand for each word, and then an End.
struct Operand {
  enum Storage : U32 {
    Noted,
    NotedSigned32,
    NotedUnsigned32,
    Fixed,
    Extra,   ///< The launch's extra of this number.
    Counter, ///< The address of the module's counter of this number.
    End
  };
  static constexpr U32 ValueBits = 29;
  U32 Where : 32 - ValueBits;
  int Value : ValueBits;
};

/// The first words. Members follow, and then Steps. At first, Left and Right
/// are as for Failure::Rank and Operation is Left for Failure::Length, or 0.
struct Access {
  /// As at the end of FaultRecord.
  U64 Counter, Origin, Launch, Start, Offset, Length, ObjectBytes, Left, Right;
  U64 Cause, Operation, Log, Table, Tolerated;
  /// The other buffer that the pointer may belong to.
  U64 AlternativeStart, AlternativeBytes;
  /// Index * Stride + Into is still to be added to the offset.
  U64 Index, Stride, Into;
  /// If it has none, the address is Start plus the offset.
  U64 Alignment, HasAddress, Address;
  U64 NumMembers, NumSteps;
};

/// A part of the object.
struct Member {
  U64 Offset, Bytes;
};

/// An operation on the way to the pointer. The earliest comes first.
struct Step {
  /// What overflowed before a phi is known already, unless its number is 0.
  enum Kind : U32 { Carried, Add, Subtract, Multiply, Narrow, NarrowUnsigned };
  static constexpr U32 BitsShift = 16, KindShift = 24;
  /// Its number in FaultRecord::Operation, its result's bits and its kind.
  U64 Form;
  I64 Left, Right;
};

} // namespace gpubounds::inspection
