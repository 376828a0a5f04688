// Stage 4 of a launch: gives a variant its bounds, and starts it.
#pragma once

#include "Runtime/Launch/Resolve.h"
#include "Runtime/Launch/VariantLoader.h"
#include "Runtime/Memory/PointerTables.h"
#include "Runtime/Report/Tolerance.h"

namespace gpubounds {

class Submitter {
public:
  Submitter(const Driver &Cuda, const RuntimeOptions &Options,
            VariantLoader &Loader, PointerTables &Tables, LaunchRecords &Past,
            Tolerance &Tolerated)
      : Cuda(Cuda), Options(Options), Loader(Loader), Tables(Tables),
        Past(Past), Tolerated(Tolerated) {}

  /// Starts \p Chosen, or a variant that stands in for it. Else it says why the
  /// original must run.
  Loss start(Context &In, LoadedKernel &K, Variant &Chosen,
             const LaunchRequest &Request, Workspace &Work) const;
  /// Starts it with the \p Extras of an earlier launch, if those still serve.
  bool startAgain(const LoadedKernel &K, Variant Chosen,
                  const LaunchRequest &Request, std::vector<uint64_t> &Extras,
                  Workspace &Work) const;
  /// Most bugs show in a kernel's first launches. With this, a script is told
  /// on the very line that made one.
  void awaitIfEarly(LoadedVariant &Started, CUstream Stream) const;

  /// Gives \p Work the arguments of a variant.
  void setArguments(Context &In, LoadedKernel &K, void **Own, uint64_t Number,
                    CUdeviceptr Table, Workspace &Work) const;

private:
  CUresult submit(CUfunction Function, const LaunchRequest &Request,
                  void **Arguments) const;

  const Driver &Cuda;
  const RuntimeOptions &Options;
  VariantLoader &Loader;
  PointerTables &Tables;
  LaunchRecords &Past;
  Tolerance &Tolerated;
};

} // namespace gpubounds
