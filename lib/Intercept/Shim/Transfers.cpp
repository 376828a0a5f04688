// The calls that copy and fill.
#include "Intercept/Shim/Shim.h"

extern "C" int cudaGetSymbolAddress(void **, const void *);

namespace __gpubounds_shim {

/// As cudaMemcpyKind.
enum Direction : int { HostToDevice = 1, DeviceToHost, DeviceToDevice };

static Span target(const void *Base, U64 Bytes, int Kind = DeviceToDevice,
                   U64 Offset = 0) {
  return {Base, Offset, Bytes, true,
          Kind == HostToDevice || Kind == DeviceToDevice};
}

static Span source(const void *Base, U64 Bytes, int Kind = DeviceToDevice,
                   U64 Offset = 0) {
  return {Base, Offset, Bytes, false,
          Kind == DeviceToHost || Kind == DeviceToDevice};
}

/// The last row ends at its width.
static U64 extentOf(U64 Pitch, U64 Width, U64 Rows) {
  return Width && Rows ? (Rows - 1) * Pitch + Width : 0;
}

template <U32 Count, class Function>
static int transfer(const char *Name, const Span (&Spans)[Count],
                    Function Original) {
  auto Make = [&](U64) { return Original(); };
  Call Request = callOf(Name, Make);
  return Loaded ? Loaded->Transfer(&Request, Spans, Count) : Original();
}

/// A symbol has no padding, so CUDA itself refuses to overrun it. Only then is
/// its address worth asking for.
template <class Function>
static int transferSymbol(const char *Name, Span Symbol, Span Other,
                          Function Original) {
  constexpr int InvalidValue = 1;
  int Status = transfer(Name, {Other}, Original);
  void *Address;
  if (Status != InvalidValue || !Loaded ||
      cudaGetSymbolAddress(&Address, Symbol.Base))
    return Status;
  Symbol.Base = Address;
  return transfer(Name, {Symbol}, [&] { return Status; });
}

// These are laid out as cudaExtent or cudaPos, cudaPitchedPtr and
// cudaMemcpy3DParms.
struct Box {
  U64 X, Y, Z;
};
struct Pitched {
  void *Base;
  U64 Pitch, Width, Rows;

  U64 offsetOf(Box At) const { return (At.Z * Rows + At.Y) * Pitch + At.X; }
  U64 bytesIn(Box Size) const {
    return Size.Y && Size.Z
               ? extentOf(Pitch, Size.X, (Size.Z - 1) * Rows + Size.Y)
               : 0;
  }
};
struct Copy3D {
  struct {
    void *Array;
    Box At;
    Pitched In;
  } From, To;
  Box Size;
  int Kind;
};

template <class Function>
static int transfer3D(const char *Name, const Copy3D *C, Function Original) {
  // With an array, the sizes are in elements of a type that is not known here.
  if (!C || C->From.Array || C->To.Array)
    return Original();
  auto &[From, To, Size, Kind] = *C;
  return transfer(
      Name,
      {target(To.In.Base, To.In.bytesIn(Size), Kind, To.In.offsetOf(To.At)),
       source(From.In.Base, From.In.bytesIn(Size), Kind,
              From.In.offsetOf(From.At))},
      Original);
}

// Each call has a blocking and an asynchronous form, which takes a stream.
#define NOTHING()
#define STREAM_PARAMETER() , void *Stream
#define STREAM_ARGUMENT() , Stream

#define WRAP_TRANSFERS(Async, Suffix, Parameter, Argument)                     \
  WRAP(cudaMemcpy2D##Async##Suffix, void *To, U64 ToPitch, const void *From,   \
       U64 FromPitch, U64 Width, U64 Rows, int Kind Parameter()) {             \
    return transfer("cudaMemcpy2D" #Async,                                     \
                    {target(To, extentOf(ToPitch, Width, Rows), Kind),         \
                     source(From, extentOf(FromPitch, Width, Rows), Kind)},    \
                    [&] {                                                      \
                      return cudaMemcpy2D##Async##Suffix(                      \
                          To, ToPitch, From, FromPitch, Width, Rows,           \
                          Kind Argument());                                    \
                    });                                                        \
  }                                                                            \
  WRAP(cudaMemcpy3D##Async##Suffix, const Copy3D *Copy Parameter()) {          \
    return transfer3D("cudaMemcpy3D" #Async, Copy, [&] {                       \
      return cudaMemcpy3D##Async##Suffix(Copy Argument());                     \
    });                                                                        \
  }                                                                            \
  WRAP(cudaMemcpyToSymbol##Async##Suffix, const void *Symbol,                  \
       const void *From, U64 Bytes, U64 Offset, int Kind Parameter()) {        \
    return transferSymbol("cudaMemcpyToSymbol" #Async,                         \
                          target(Symbol, Bytes, Kind, Offset),                 \
                          source(From, Bytes, Kind), [&] {                     \
                            return cudaMemcpyToSymbol##Async##Suffix(          \
                                Symbol, From, Bytes, Offset, Kind Argument()); \
                          });                                                  \
  }                                                                            \
  WRAP(cudaMemcpyFromSymbol##Async##Suffix, void *To, const void *Symbol,      \
       U64 Bytes, U64 Offset, int Kind Parameter()) {                          \
    return transferSymbol("cudaMemcpyFromSymbol" #Async,                       \
                          source(Symbol, Bytes, Kind, Offset),                 \
                          target(To, Bytes, Kind), [&] {                       \
                            return cudaMemcpyFromSymbol##Async##Suffix(        \
                                To, Symbol, Bytes, Offset, Kind Argument());   \
                          });                                                  \
  }                                                                            \
  WRAP(cudaMemset##Async##Suffix, void *To, int Byte, U64 Bytes Parameter()) { \
    return transfer("cudaMemset" #Async, {target(To, Bytes)}, [&] {            \
      return cudaMemset##Async##Suffix(To, Byte, Bytes Argument());            \
    });                                                                        \
  }                                                                            \
  WRAP(cudaMemset2D##Async##Suffix, void *To, U64 Pitch, int Byte, U64 Width,  \
       U64 Rows Parameter()) {                                                 \
    return transfer("cudaMemset2D" #Async,                                     \
                    {target(To, extentOf(Pitch, Width, Rows))}, [&] {          \
                      return cudaMemset2D##Async##Suffix(                      \
                          To, Pitch, Byte, Width, Rows Argument());            \
                    });                                                        \
  }                                                                            \
  WRAP(cudaMemset3D##Async##Suffix, Pitched To, int Byte,                      \
       Box Size Parameter()) {                                                 \
    return transfer(                                                           \
        "cudaMemset3D" #Async, {target(To.Base, To.bytesIn(Size))}, [&] {      \
          return cudaMemset3D##Async##Suffix(To, Byte, Size Argument());       \
        });                                                                    \
  }

WRAP_TRANSFERS(, , NOTHING, NOTHING)
WRAP_TRANSFERS(, _ptds, NOTHING, NOTHING)
WRAP_TRANSFERS(Async, , STREAM_PARAMETER, STREAM_ARGUMENT)
WRAP_TRANSFERS(Async, _ptsz, STREAM_PARAMETER, STREAM_ARGUMENT)

#define WRAP_COPIES(Blocking, Queued, IsPerThread)                             \
  WRAP(Blocking, void *To, const void *From, U64 Bytes, int Kind) {            \
    auto Copy = [&] { return Blocking(To, From, Bytes, Kind); };               \
    return transfer(                                                           \
        "cudaMemcpy", {target(To, Bytes, Kind), source(From, Bytes, Kind)},    \
        [&] {                                                                  \
          return Kind == DeviceToHost && Bytes                                 \
                     ? synchronise("cudaMemcpy",                               \
                                   U64(streamOf(nullptr, IsPerThread)), Copy)  \
                     : Copy();                                                 \
        });                                                                    \
  }                                                                            \
  WRAP(Queued, void *To, const void *From, U64 Bytes, int Kind,                \
       void *Stream) {                                                         \
    return transfer("cudaMemcpyAsync",                                         \
                    {target(To, Bytes, Kind), source(From, Bytes, Kind)},      \
                    [&] { return Queued(To, From, Bytes, Kind, Stream); });    \
  }

WRAP_COPIES(cudaMemcpy, cudaMemcpyAsync, false)
WRAP_COPIES(cudaMemcpy_ptds, cudaMemcpyAsync_ptsz, true)

WRAP(cudaMemcpyPeer, void *To, int ToDevice, const void *From, int FromDevice,
     U64 Bytes) {
  return transfer(
      "cudaMemcpyPeer", {target(To, Bytes), source(From, Bytes)},
      [&] { return cudaMemcpyPeer(To, ToDevice, From, FromDevice, Bytes); });
}
WRAP(cudaMemcpyPeerAsync, void *To, int ToDevice, const void *From,
     int FromDevice, U64 Bytes, void *Stream) {
  return transfer("cudaMemcpyPeerAsync",
                  {target(To, Bytes), source(From, Bytes)}, [&] {
                    return cudaMemcpyPeerAsync(To, ToDevice, From, FromDevice,
                                               Bytes, Stream);
                  });
}

} // namespace __gpubounds_shim
