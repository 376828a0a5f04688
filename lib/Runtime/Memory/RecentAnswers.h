// What one thread has lately learnt about pointers. It spares a launch all but
// one call of the driver for each address.
#pragma once

#include "Runtime/Memory/Allocations.h"
#include "Support/Arithmetic.h"

#include <array>

namespace gpubounds {

class RecentAnswers {
public:
  /// Whatever the driver has said may have changed since.
  void beginLaunch() { ++Launch; }
  /// The driver's id for \p Address, as it was at some time in this launch.
  uint64_t idAt(uint64_t Address, const Allocations &All) {
    Heard &Known = Ids[bucketOf(Address, IdBits)];
    if (Known.Launch != Launch || Known.Address != Address)
      Known = {Launch, Address, All.idAt(Address)};
    return Known.Id;
  }

  /// It holds while there are no more losses, and its owner's id stays.
  struct Answer {
    Buffer Found;
    uint64_t NumLosses = 0;
    int Device = 0;
  };
  /// The only one that may be for \p Pointer.
  const Answer &find(uint64_t Pointer) const {
    return Answers[bucketOf(Pointer, AnswerBits)];
  }
  /// It makes more room for a thread that uses many pointers.
  void keep(const Answer &New) {
    constexpr unsigned MostBits = 14;
    const Answer &Old = find(New.Found.Pointer);
    if (Old.NumLosses == New.NumLosses && AnswerBits < MostBits &&
        ++NumCrowdedOut > Answers.size())
      Answers.assign(size_t(1) << ++AnswerBits, {}), NumCrowdedOut = 0;
    Answers[bucketOf(New.Found.Pointer, AnswerBits)] = New;
  }

private:
  struct Heard {
    uint64_t Launch = 0, Address = 0, Id = 0;
  };
  static constexpr unsigned IdBits = 7;
  uint64_t Launch = 1;
  std::array<Heard, 1 << IdBits> Ids;

  unsigned AnswerBits = 8;
  size_t NumCrowdedOut = 0;
  std::vector<Answer> Answers = std::vector<Answer>(size_t(1) << AnswerBits);
};

} // namespace gpubounds
