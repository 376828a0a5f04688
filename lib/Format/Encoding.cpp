#include "Format/Encoding.h"
#include "Support/Hash.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <unordered_map>

namespace gpubounds {
namespace {

constexpr std::string_view Magic = "\x89GPUBOUNDS\r\n";

struct Header {
  uint32_t Version, Length;
  uint64_t Hash;
};
constexpr size_t PayloadStart = Magic.size() + sizeof(Header);

using Bits = unsigned __int128;

Header headerOf(std::string_view Encoded) {
  Header H;
  std::memcpy(&H, Encoded.data() + Magic.size(), sizeof H);
  return H;
}

/// The length of the undamaged descriptor that starts \p Bytes, or 0.
size_t wholeLength(std::string_view Bytes) {
  if (Bytes.size() < PayloadStart || Bytes.substr(0, Magic.size()) != Magic)
    return 0;
  Header H = headerOf(Bytes);
  if (H.Length > Bytes.size() - PayloadStart ||
      hash(Bytes.substr(PayloadStart, H.Length)) != H.Hash)
    return 0;
  return PayloadStart + H.Length;
}

// Each list of members serves both the writer and the reader.
template <class Coder> void members(Coder &C, Location &L) {
  C(L.File, L.Line, L.Column);
}
template <class Coder> void members(Coder &C, Field &F) {
  C(F.Name, F.Param, F.Offset, F.Bytes, F.IsSigned, F.IsPointer);
}
template <class Coder> void members(Coder &C, Object &O) {
  C(O.Kind, O.Name, O.Field, O.Bytes, O.ElementBytes, O.ElementType,
    O.Alignment, O.Stride);
}
template <class Coder> void members(Coder &C, Site &S) {
  C(S.Where, S.Text, S.Kind, S.Result, S.Model, S.Struct);
}
template <class Coder> void members(Coder &C, SiteModel &M) {
  C(M.MustReach, M.MayReach, M.Offset, M.Object, M.Bytes);
}
template <class Coder> void members(Coder &C, KernelDetails &D) {
  C(D.Where, D.MostThreads, D.Declared, D.Requirements, D.Descriptions,
    D.Reasons, D.Contracts);
}
template <class Coder> void members(Coder &C, RiskyOperation &O) {
  C(O.Where, O.Symbol, O.Bits);
}
template <class Coder> void members(Coder &C, Expr &E) {
  C(E.Operation);
  if (E.Operation == Op::Constant)
    C(E.Value);
  if (E.Operation == Op::Input)
    C(E.Source.Kind, E.Source.Index);
  for (unsigned I = 0; I < numOperands(E.Operation); ++I)
    C(E.Operands[I]);
}
template <class Coder> void members(Coder &C, LaunchObligations &O) {
  C(O.Exprs, O.ForContract, O.ForChecks);
}
template <class Coder> void members(Coder &C, Kernel &K) {
  C(K.Symbol, K.Name, K.ParamBytes, K.ParamOffsets, K.FirstCounter, K.Fields,
    K.Objects, K.Sites, K.Operations, K.Contract, K.Model, K.AtLaunch,
    K.MayWait, K.LacksVariants, K.IsOptedOut);
}
template <class Coder> void members(Coder &C, Descriptor &D) {
  C(D.Architecture, D.Kernels, D.Functions, D.Details);
}

class Writer {
public:
  template <class... Ts> void operator()(Ts &...Values) { (put(Values), ...); }
  std::string Out;

private:
  void number(Bits Value) {
    for (; Value >= 0x80; Value >>= 7)
      Out += char(Value | 0x80);
    Out += char(Value);
  }
  void put(Wide &Value) { number(Bits(Value) << 1 ^ Bits(Value >> 127)); }
  /// A string is spelled out once, and referred to by its number later.
  void put(std::string &Text) {
    auto [It, IsNew] = Strings.try_emplace(Text, Strings.size());
    number(It->second);
    if (IsNew) {
      number(Text.size());
      Out += Text;
    }
  }
  template <class T> void put(std::vector<T> &Values) {
    number(Values.size());
    for (T &Value : Values)
      put(Value);
  }
  template <class T> void put(std::optional<T> &Value) {
    number(Value.has_value());
    if (Value)
      put(*Value);
  }
  template <class T> void put(T &Value) {
    if constexpr (std::is_class_v<T>)
      members(*this, Value);
    else
      number(Bits(Value));
  }

  std::unordered_map<std::string, size_t> Strings;
};

class Reader {
public:
  explicit Reader(std::string_view In) : In(In) {}
  template <class... Ts> void operator()(Ts &...Values) { (get(Values), ...); }
  bool readAll() const { return !Failed && In.empty(); }

private:
  Bits number(Bits Limit) {
    Bits Value = 0;
    for (unsigned Shift = 0; !Failed && !In.empty() && Shift < 128;
         Shift += 7) {
      unsigned char Byte = In.front();
      In.remove_prefix(1);
      Value |= Bits(Byte & 0x7f) << Shift;
      if (Value > Limit)
        break;
      if (Byte < 0x80)
        return Value;
    }
    Failed = true;
    return 0;
  }
  /// Every element takes a byte, which bounds what a bad count can allocate.
  size_t count() { return std::min<size_t>(number(In.size()), In.size()); }
  void get(Wide &Value) {
    Bits Raw = number(~Bits(0));
    Value = Wide(Raw >> 1 ^ -(Raw & 1));
  }
  void get(std::string &Text) {
    size_t Index = number(Strings.size());
    if (Index == Strings.size()) {
      size_t Length = count();
      Strings.push_back(In.substr(0, Length));
      In.remove_prefix(Length);
    }
    Text = Strings[Index];
  }
  template <class T> void get(std::vector<T> &Values) {
    for (size_t Left = count(); Left && !Failed; --Left)
      get(Values.emplace_back());
  }
  template <class T> void get(std::optional<T> &Value) {
    if (number(1))
      get(Value.emplace());
  }
  template <class T> void get(T &Value) {
    if constexpr (std::is_class_v<T>)
      members(*this, Value);
    else if constexpr (std::is_enum_v<T>)
      Value = T(number(Bits(T::Last)));
    else
      Value = T(number(std::numeric_limits<T>::max()));
  }

  std::string_view In;
  std::vector<std::string_view> Strings;
  bool Failed = false;
};

bool isValid(const Kernel &K, Input In) {
  switch (In.Kind) {
  case InputKind::Field:
    return In.Index < K.Fields.size();
  case InputKind::BytesBefore:
  case InputKind::BytesAfter:
  case InputKind::Skew:
    return In.Index < K.Objects.size() &&
           K.Objects[In.Index].Kind == ObjectKind::Buffer;
  case InputKind::Counter:
  case InputKind::Symbol:
    return true;
  default:
    return In.Index < 3;
  }
}

bool isValid(const Kernel &K, const ExprList &Exprs) {
  for (size_t Id = 0; Id < Exprs.size(); ++Id) {
    const Expr &E = Exprs[Id];
    if (E.Operation == Op::Input && !isValid(K, E.Source))
      return false;
    for (unsigned I = 0; I < numOperands(E.Operation); ++I)
      if (E.Operands[I] >= Id)
        return false;
  }
  return true;
}

/// Whether every index in \p K refers to something.
bool isValid(const Kernel &K) {
  for (const Field &F : K.Fields)
    if (F.Param >= K.ParamBytes.size() ||
        uint64_t(F.Offset) + F.Bytes > K.ParamBytes[F.Param] ||
        (F.Bytes != 1 && F.Bytes != 2 && F.Bytes != 4 && F.Bytes != 8))
      return false;
  for (const Object &O : K.Objects)
    if (!O.Alignment ||
        (O.Kind == ObjectKind::Buffer && O.Field >= K.Fields.size()))
      return false;
  for (const Site &S : K.Sites)
    if (const std::optional<SiteModel> &M = S.Model;
        M &&
        (M->Object >= K.Objects.size() ||
         std::max({M->MustReach, M->MayReach, M->Offset}) >= K.Model.size()))
      return false;
  for (const auto *Roots : {&K.AtLaunch.ForContract, &K.AtLaunch.ForChecks})
    for (ExprId Root : *Roots)
      if (Root >= K.AtLaunch.Exprs.size())
        return false;
  return K.ParamOffsets.size() == K.ParamBytes.size() &&
         isValid(K, K.Contract) && isValid(K, K.Model) &&
         isValid(K, K.AtLaunch.Exprs);
}

bool isValid(const std::vector<Kernel> &All) {
  return std::all_of(All.begin(), All.end(),
                     [](const Kernel &K) { return isValid(K); });
}

} // namespace

std::string encode(const Descriptor &D) {
  Writer W;
  W(const_cast<Descriptor &>(D));
  Header H{DescriptorVersion, uint32_t(W.Out.size()), hash(W.Out)};
  return std::string(Magic) +
         std::string(reinterpret_cast<const char *>(&H), sizeof H) + W.Out;
}

std::string encode(const LaunchObligations &O) {
  Writer W;
  W(const_cast<LaunchObligations &>(O));
  return W.Out;
}

std::vector<std::string_view> findDescriptors(std::string_view Binary) {
  std::vector<std::string_view> Found;
  for (size_t At = Binary.find(Magic); At != std::string_view::npos;
       At = Binary.find(Magic, At + 1)) {
    std::string_view One = Binary.substr(At, wholeLength(Binary.substr(At)));
    if (!One.empty() && !std::count(Found.begin(), Found.end(), One))
      Found.push_back(One);
  }
  return Found;
}

uint64_t descriptorId(std::string_view Encoded) {
  return headerOf(Encoded).Hash;
}

std::optional<Descriptor> decode(std::string_view Encoded,
                                 std::string &Problem) {
  Problem = "the kernel descriptor is damaged; rebuild the program";
  size_t Length = wholeLength(Encoded);
  if (!Length)
    return std::nullopt;
  if (uint32_t Version = headerOf(Encoded).Version;
      Version != DescriptorVersion) {
    Problem =
        Version < DescriptorVersion
            ? "the code was built with an older gpubounds; rebuild it"
            : "the code was built with a newer gpubounds; upgrade gpubounds";
    return std::nullopt;
  }
  Descriptor D;
  Reader R(Encoded.substr(PayloadStart, Length - PayloadStart));
  R(D);
  if (!R.readAll() || !isValid(D.Kernels) || !isValid(D.Functions))
    return std::nullopt;
  Problem.clear();
  return D;
}

} // namespace gpubounds
