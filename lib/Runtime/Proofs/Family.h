// Sets of launches that one proof covers.
#pragma once

#include "Format/Descriptor.h"

namespace gpubounds {

/// A launch's value that obligations speak of.
struct Parameter {
  enum Bound : uint8_t {
    Exactly,
    AtLeast, ///< Room, of which more does no harm.
    AtMost,  ///< The size of a grid that no thread reads.
  };
  Input Source;
  Bound Kind;
};

/// Those of \p Roots, in a fixed order.
std::vector<Parameter> parametersOf(const ExprList &Exprs,
                                    const std::vector<ExprId> &Roots);

/// The launches whose parameters meet Base + T * Step, for some T from 0 to
/// Last.
struct Family {
  std::vector<Wide> Base, Step;
  Wide Last = 0;

  static Family single(const std::vector<Wide> &Values) {
    return {Values, std::vector<Wide>(Values.size())};
  }
  bool covers(const std::vector<Parameter> &Parameters,
              const std::vector<Wide> &Values) const;
  /// Whether its first launch differs from this one only in room or grid.
  bool hasShapeOf(const std::vector<Parameter> &Parameters,
                  const std::vector<Wide> &Values) const;
};

/// Launches with less room, whose proof would cover this one and others like
/// it. Each covers those after it.
std::vector<Family> familiesAround(const std::vector<Parameter> &Parameters,
                                   const std::vector<Wide> &Values);

/// The launches on the line through two, as batches of other sizes are. The
/// longest comes first.
std::vector<Family> familiesThrough(const std::vector<Parameter> &Parameters,
                                    const std::vector<Wide> &A,
                                    const std::vector<Wide> &B);

std::string encode(const std::vector<Family> &Families);
/// Empty unless all have \p NumParameters, of sizes that a launch may give.
std::vector<Family> decodeFamilies(const std::string &Encoded,
                                   size_t NumParameters);

} // namespace gpubounds
