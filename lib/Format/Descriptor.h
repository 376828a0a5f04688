// What the device compilation tells the host compilation and the runtime.
#pragma once

#include "Support/Expr.h"

#include <string_view>

namespace gpubounds {

struct Location {
  std::string File;
  uint32_t Line = 0, Column = 0;

  /// FILE:LINE:COLUMN, as far as they are known.
  std::string str() const;
};

/// How a field follows from the bytes at its place.
enum class Reading : uint8_t {
  Plain,
  /// The others are of a tensor map.
  MapAddress,
  MapMoved,  ///< The bytes that one copy moves.
  MapShared, ///< The shared memory that it takes.
  MapRead,   ///< How far any load may reach.
  MapWritten,
  Last = MapWritten
};

/// An integer or a pointer somewhere in a kernel's parameters.
struct Field {
  std::string Name;
  uint32_t Param = 0, Offset = 0, Bytes = 0;
  bool IsSigned = false, IsPointer = false;
  Reading How = Reading::Plain;
  /// What reports say in place of a library's private name, if anything.
  std::string Label;

  /// Reads the field from the argument array of a launch.
  Wide read(void *const *Arguments) const;
};

enum class ObjectKind : uint8_t {
  Buffer, ///< What a pointer among the parameters points into.
  Shared,
  DynamicShared,
  Local,
  Global,
  Constant,
  Parameter, ///< A struct passed by value.
  Null,
  Loaded,   ///< What a pointer leads to that has to be looked up on the GPU.
  Heap,     ///< A block from malloc in device code.
  Argument, ///< What a function's caller says that a parameter points into.
  Last = Argument
};

/// Whether objects of this kind lie in the kernel's own arrays, whose addresses
/// the toolchain chooses.
bool isLaidOut(ObjectKind Kind);
/// Whether their sizes are known before the kernel runs, so that proofs can use
/// them.
bool isSizedAtLaunch(ObjectKind Kind);

struct Object {
  ObjectKind Kind = ObjectKind::Buffer;
  std::string Name;
  uint32_t Field = 0;        ///< For a buffer, its pointer.
  uint64_t Bytes = 0;        ///< For an object of fixed size.
  uint32_t ElementBytes = 0; ///< 0 if not known.
  std::string ElementType;
  /// What the contract needs of a buffer's pointer.
  uint32_t Alignment = 1;
  /// The largest element by which the kernel indexes a buffer's pointer.
  uint32_t Stride = 0;
  /// Of its accesses. Checks are told of no elements and no room unless its
  /// pointer is aligned so.
  uint32_t LeastAlignment = 1, LongestAccess = 1;
  /// A buffer's pointer is only one term of a sum, and another may be the
  /// address.
  bool MayBeOffset = false;
  /// The same holds if one of these fields has over RivalBits bits.
  std::vector<uint32_t> Rivals{};
  static constexpr unsigned RivalBits = 32;

  /// What checks count a buffer in.
  uint32_t unit() const { return ElementBytes ? ElementBytes : LeastAlignment; }
};

/// From strongest to weakest.
enum class Verdict : uint8_t {
  Proved,
  ProvedAtLaunch,
  Checked,
  Violated,
  Unchecked,
  Last = Unchecked
};

enum class AccessKind : uint8_t {
  Read,
  Write,
  Atomic,
  Call,
  Allocate,
  Free,
  Part, ///< It declares a part, and touches nothing.
  Last = Part
};

const char *name(Verdict V);
const char *name(AccessKind Kind);
const char *name(ObjectKind Kind);

/// When an access happens, and where it falls, as expressions in a kernel's
/// Model. Unlike a contract, this is exact enough to show a fault.
struct SiteModel {
  ExprId MustReach = 0; ///< If true, the thread makes the access at Offset.
  ExprId MayReach = 0;  ///< If false, it does not make it.
  ExprId Offset = 0;    ///< In bytes, from where the object is entered.
  uint32_t Object = 0;
  uint64_t Bytes = 0;
  /// For a part, its size. Offset is then from its start.
  std::optional<ExprId> PartBytes;
};

/// A part of an object, in which an access must stay.
struct SitePart {
  std::string Name;
  uint32_t ElementBytes = 0; ///< 0 if not known.
  std::optional<SiteModel> Model;

  /// As the target of an access of \p Bytes.
  Object asObject(uint64_t Bytes) const;
};

/// One access, in one kernel, after inlining.
struct Site {
  Location Where;
  std::string Text; ///< The source line.
  AccessKind Kind = AccessKind::Read;
  Verdict Result = Verdict::Unchecked;
  std::optional<SiteModel> Model;
  std::vector<SitePart> Parts; ///< The innermost comes first.
  /// The inlined calls that lead to it, in the same order.
  std::vector<Location> Callers;
  std::string Reason; ///< Why it is checked or unchecked.
};

/// An operation in an index whose result may not fit its type.
struct RiskyOperation {
  Location Where;
  char Symbol = 0; ///< '+', '-' or '*', or 0 for a narrowing.
  uint32_t Bits = 0;
};

/// One of the conditions that a contract consists of.
struct ContractClause {
  ExprId Holds = 0;
  std::string Text; ///< "y holds at least n floats".
  /// Those whose proofs rest on it. It has none if it only rules out an
  /// overflow.
  std::vector<uint32_t> Sites;
};

enum class Variant : uint8_t { Original, Residual, Full };

const char *name(Variant V);

/// What is left for the solver to prove once a launch's values are known.
struct LaunchObligations {
  ExprList Exprs;
  /// Conditions that no thread may meet. The first list stands in for the
  /// contract, and the second for all the checks. Each is empty if it cannot.
  std::vector<ExprId> ForContract, ForChecks;
};

/// A kernel, or a function that kernels call and that could not be inlined.
struct Kernel {
  std::string Symbol, Name;
  std::vector<uint32_t> ParamBytes, ParamOffsets;
  /// Where its sites start among the module's counters. Its objects are known
  /// by the addresses of the same counters.
  uint32_t FirstCounter = 0;
  std::vector<Field> Fields;
  std::vector<Object> Objects;
  std::vector<Site> Sites;
  std::vector<RiskyOperation> Operations;
  /// While this is true, every proved-at-launch site is safe. Empty if there
  /// is no such site.
  ExprList Contract;
  std::vector<ContractClause> Clauses;
  ExprList Model;
  LaunchObligations AtLaunch;
  /// Its blocks may wait for each other, and so must all be resident at once.
  bool MayWait = false;
  /// It needs checks, but no copy with them could be built.
  bool LacksVariants = false;
  /// Each of its unchecked accesses is so by the user's wish.
  bool IsOptedOut = false;
  /// It launches kernels or graphs, which the host cannot give bounds.
  bool LaunchesOthers = false;

  /// Leaves all that is not proved unchecked.
  void dropVariants();
  size_t count(Verdict V) const;
  /// Whether it has a site of this kind that the variants attend to.
  bool checks(AccessKind Kind) const;
  bool has(AccessKind Kind) const;
  bool has(ObjectKind Kind) const;
  size_t numCounters() const { return std::max(Sites.size(), Objects.size()); }
  /// The cheapest variant that checks all that is not proved.
  Variant variantFor(bool ContractHolds) const;
};

/// What the verifier needs to know of a kernel, and the runtime does not.
struct KernelDetails {
  Location Where;
  uint32_t MostThreads = 1024;
  std::vector<Field> Declared; ///< Those that the kernel never reads, too.
  std::vector<std::string> Requirements;          ///< The contract, in words.
  std::vector<std::string> Descriptions, Reasons; ///< By site.
  std::vector<ExprList> Contracts;                ///< Each site's own part.
};

/// One translation unit, compiled for one GPU architecture.
struct Descriptor {
  std::string Architecture;
  std::vector<Kernel> Kernels, Functions;
  std::vector<KernelDetails> Details; ///< By kernel, if they were asked for.
};

/// Names of what gpubounds adds to a GPU module. \p Id is its descriptor's, so
/// modules that are linked together do not clash.
std::string descriptorSymbol(uint64_t Id);
std::string countersSymbol(uint64_t Id);
std::string variantSymbol(const Kernel &K, Variant V, uint64_t Id);
/// \p Symbol itself, unless it is a variant's.
std::string_view originalSymbol(std::string_view Symbol);
/// Whether it is one that a build with the plugin adds, and not the user's.
bool isAddedKernel(std::string_view Symbol);
/// The checked copy of a function, under a name that other files can work out.
std::string checkedFunctionSymbol(std::string_view Function);
/// Holds the module's id, for when there is no host code to tell it.
constexpr const char *IdSymbol = "__gpubounds_id";
/// An empty kernel through which the runtime finds the loaded module.
constexpr const char *AnchorSymbol = "__gpubounds_anchor";

} // namespace gpubounds
