// A few made-up, ordinary launches. They tell a contract that real launches
// can meet from one that they cannot, and never take part in a proof.
#pragma once

#include "Prover/Contracts/Atoms.h"

#include "llvm/ADT/DenseMap.h"

#include <array>
#include <bitset>

namespace gpubounds {

class Samples {
public:
  static constexpr unsigned Count = 24;
  /// One in which no size is small, nor its quotient by a tile's.
  static constexpr unsigned Large = 5;
  /// One in which a product of several sizes still fits an int.
  static constexpr unsigned Middling = 2;
  /// One whose grid is far larger than its arguments need.
  static constexpr unsigned WideGrid = 4;
  using Mask = std::bitset<Count>;
  using Values = std::array<Wide, Count>;

  explicit Samples(const AtomTable &Atoms, Wide BytesBefore = 1 << 20)
      : Atoms(Atoms), BytesBefore(BytesBefore) {}

  /// \p P must be uniform. Values that overflow come out as very negative.
  /// Where sizes are below a tile's, bounds that are of no use look good.
  static unsigned weightOf(unsigned Launch);
  Values evaluate(const Polynomial &P);
  /// The launches in which \p Slack is not negative.
  Mask holds(const Polynomial &Slack);
  /// Those of more than two blocks along x.
  static Mask withSeveralBlocks();
  /// Those in which each product in \p P still fits an int.
  Mask withModestProducts(const Polynomial &P);
  /// In a small launch but for one argument, as a count may be beside a start.
  /// It tries each that is a term of \p Slack.
  llvm::SmallVector<bool> holdsIfLopsided(const Polynomial &Slack);

private:
  Values evaluate(AtomId Id);

  const AtomTable &Atoms;
  Wide BytesBefore; ///< How far into its buffer each pointer is.
  llvm::DenseMap<AtomId, Values> Known;
  llvm::DenseMap<AtomId, Mask> Modest;
};

} // namespace gpubounds
