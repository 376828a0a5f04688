#include "Format/Descriptor.h"
#include "Format/DeviceAbi.h"
#include "Format/TensorMap.h"

#include <algorithm>
#include <cstring>

namespace gpubounds {

std::string Location::str() const {
  std::string Text = File;
  if (Line)
    Text += ":" + std::to_string(Line);
  if (Line && Column)
    Text += ":" + std::to_string(Column);
  return Text;
}

Wide Field::read(void *const *Arguments) const {
  const char *From = static_cast<const char *>(Arguments[Param]) + Offset;
  if (How > Reading::MapAddress) {
    abi::TensorMap Map;
    std::memcpy(&Map, From, sizeof Map);
    return How == Reading::MapMoved    ? Map.boxBytes()
           : How == Reading::MapShared ? Map.sharedBytes()
                                       : Map.span(How == Reading::MapWritten);
  }
  auto As = [&](auto Signed) {
    std::memcpy(&Signed, From, sizeof Signed);
    return IsSigned ? Wide(Signed)
                    : Wide(std::make_unsigned_t<decltype(Signed)>(Signed));
  };
  switch (Bytes) {
  case 1:
    return As(int8_t());
  case 2:
    return As(int16_t());
  case 4:
    return As(int32_t());
  default:
    return As(int64_t());
  }
}

const char *name(Verdict V) {
  constexpr const char *Names[] = {"proved", "proved-at-launch", "checked",
                                   "violated", "unchecked"};
  return Names[size_t(V)];
}

const char *name(AccessKind Kind) {
  constexpr const char *Names[] = {"read",   "write", "atomic update", "call",
                                   "malloc", "free",  "part"};
  return Names[size_t(Kind)];
}

Object SitePart::asObject(uint64_t Bytes) const {
  Object O{ObjectKind::Local, Name};
  O.ElementBytes = ElementBytes ? ElementBytes : Bytes <= 16 ? Bytes : 0;
  return O;
}

namespace {
struct KindFacts {
  const char *Name;
  enum : uint8_t { Toolchain, Launch, Gpu } PlacedBy;
};
} // namespace

/// A switch, so that the compiler asks for the facts of a new kind.
static KindFacts factsOf(ObjectKind Kind) {
  switch (Kind) {
  case ObjectKind::Buffer:
    return {"device memory", KindFacts::Launch};
  case ObjectKind::Shared:
    return {"shared memory", KindFacts::Toolchain};
  case ObjectKind::DynamicShared:
    return {"dynamic shared memory", KindFacts::Toolchain};
  case ObjectKind::Local:
    return {"local memory", KindFacts::Toolchain};
  case ObjectKind::Global:
    return {"__device__ memory", KindFacts::Toolchain};
  case ObjectKind::Constant:
    return {"constant memory", KindFacts::Toolchain};
  case ObjectKind::Parameter:
    return {"parameters", KindFacts::Toolchain};
  case ObjectKind::Null:
    return {"nothing", KindFacts::Toolchain};
  case ObjectKind::Loaded:
    return {"device memory", KindFacts::Gpu};
  case ObjectKind::Heap:
    return {"the device heap", KindFacts::Gpu};
  case ObjectKind::Argument:
    break;
  }
  return {"memory", KindFacts::Gpu};
}

const char *name(ObjectKind Kind) { return factsOf(Kind).Name; }

bool isLaidOut(ObjectKind Kind) {
  return factsOf(Kind).PlacedBy == KindFacts::Toolchain;
}

bool isSizedAtLaunch(ObjectKind Kind) {
  return factsOf(Kind).PlacedBy != KindFacts::Gpu;
}

const char *name(Variant V) {
  constexpr const char *Names[] = {"original", "residual", "full"};
  return Names[size_t(V)];
}

void Kernel::dropVariants() {
  LacksVariants = variantFor(false) != Variant::Original;
  Contract.clear(), Clauses.clear();
  for (Site &S : Sites)
    if (S.Result != Verdict::Proved)
      S.Result = Verdict::Unchecked;
}

size_t Kernel::count(Verdict V) const {
  return std::count_if(Sites.begin(), Sites.end(),
                       [&](const Site &S) { return S.Result == V; });
}

bool Kernel::checks(AccessKind Kind) const {
  return std::any_of(Sites.begin(), Sites.end(), [&](const Site &S) {
    return S.Kind == Kind && (S.Result == Verdict::Checked ||
                              S.Result == Verdict::ProvedAtLaunch);
  });
}

bool Kernel::has(AccessKind Kind) const {
  return std::any_of(Sites.begin(), Sites.end(),
                     [&](const Site &S) { return S.Kind == Kind; });
}

bool Kernel::has(ObjectKind Kind) const {
  return std::any_of(Objects.begin(), Objects.end(),
                     [&](const Object &O) { return O.Kind == Kind; });
}

Variant Kernel::variantFor(bool ContractHolds) const {
  if (!ContractHolds && count(Verdict::ProvedAtLaunch))
    return Variant::Full;
  return count(Verdict::Checked) ? Variant::Residual : Variant::Original;
}

std::string descriptorSymbol(uint64_t Id) {
  return "__gpubounds_descriptor_" + std::to_string(Id);
}

std::string countersSymbol(uint64_t Id) {
  return "__gpubounds_counters_" + std::to_string(Id);
}

std::string variantSymbol(const Kernel &K, Variant V, uint64_t Id) {
  return std::string("__gpubounds_") + name(V) + "_" + std::to_string(Id) +
         "_" + K.Symbol;
}

std::string_view originalSymbol(std::string_view Symbol) {
  for (Variant V : {Variant::Residual, Variant::Full})
    if (std::string Start = std::string("__gpubounds_") + name(V) + "_";
        Symbol.substr(0, Start.size()) == Start)
      return Symbol.substr(Symbol.find('_', Start.size()) + 1);
  return Symbol;
}

bool isAddedKernel(std::string_view Symbol) {
  return Symbol == AnchorSymbol || originalSymbol(Symbol) != Symbol;
}

std::string checkedFunctionSymbol(std::string_view Function) {
  return "__gpubounds_checked_v" + std::to_string(abi::Version) + "_" +
         std::string(Function);
}

} // namespace gpubounds
