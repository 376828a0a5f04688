#include "Runtime/Report/Text.h"
#include "Contract/Wording.h"

namespace gpubounds {

const Buffer *Fault::buffer() const {
  return Launch && In->Objects[Record.Object].Kind == ObjectKind::Buffer
             ? &Launch->Buffers[Record.Object]
             : nullptr;
}

static bool isNull(const Fault &F) {
  ObjectKind Kind = F.In->Objects[F.Record.Object].Kind;
  return Kind == ObjectKind::Null ||
         (Kind == ObjectKind::Buffer && !F.Record.ObjectBytes);
}

static std::string chain(const std::vector<std::string> &Frames) {
  std::string Text;
  for (const std::string &Frame : Frames)
    Text += (Text.empty() ? " at " : ", called from ") + Frame;
  return Text;
}

static std::string accessLine(const Fault &F) {
  const abi::FaultRecord &R = F.Record;
  const Object &O = F.In->Objects[R.Object];
  BadAccess Access{F.At->Kind, R.Offset, R.Bytes, 0, R.ObjectBytes};
  if (const Buffer *B = F.buffer(); B && B->Owner.Id) {
    Access.Offset -= int64_t(B->Pointer - B->Low);
    Access.Before = int64_t(B->Pointer - B->Owner.Start);
    Access.After = int64_t(B->Owner.end() - B->Pointer);
  }
  std::string Who = describeThread({R.Thread[0], R.Thread[1], R.Thread[2]},
                                   {R.Block[0], R.Block[1], R.Block[2]});
  if (!isNull(F))
    return Who + " " + describe(Access, O, /*HasHappened=*/true);
  return Who + " used byte " + toString(R.Offset) + " of " + O.Name +
         (O.Kind == ObjectKind::Null ? "" : ", which is null");
}

static std::string overflowLine(const Fault &F) {
  const RiskyOperation &Risky = F.In->Operations[F.Record.Operation - 1];
  Wide Left = F.Record.Left, Right = F.Record.Right;
  std::string Type = std::to_string(Risky.Bits) + " bits";
  std::string Fix =
      Risky.Bits < 64 ? "; widen it to 64 bits (size_t or int64_t)" : "";
  if (!Risky.Symbol)
    return "the index went wrong at " + Risky.Where.str() + ", where " +
           toString(Left) + " was narrowed to " + Type + Fix;
  Wide Exact = Risky.Symbol == '+'   ? Left + Right
               : Risky.Symbol == '-' ? Left - Right
                                     : Left * Right;
  return "the index went wrong at " + Risky.Where.str() + ", where " +
         toString(Left) + " " + Risky.Symbol + " " + toString(Right) + " = " +
         toString(Exact) + " overflowed a signed integer of " + Type + Fix;
}

static std::string objectLine(const Fault &F) {
  const Object &O = F.In->Objects[F.Record.Object];
  const Buffer *B = F.buffer();
  if (!B)
    return O.Name + ": " + countOf(F.Record.ObjectBytes, "byte") + " of " +
           name(O.Kind);
  std::string Text = O.Name + ": ";
  if (Wide Into = int64_t(B->Pointer - B->Owner.Start))
    Text += "points at byte " + toString(Into) + " of ";
  Text += countOf(B->Owner.Bytes, "byte") +
          (B->Owner.IsOnHost ? " of pinned host memory"
                             : " on device " + std::to_string(B->Owner.Device));
  return Text + ", allocated" +
         (F.AllocatedAt.empty() ? " where gpubounds did not see it"
                                : chain(F.AllocatedAt));
}

static std::string launchLine(const Fault &F) {
  const abi::LaunchConfig &C = F.Launch->Config;
  std::string Text =
      "launched" + chain(F.LaunchedAt) + " as " +
      describeShape({C.Grid.X, C.Grid.Y, C.Grid.Z},
                    {C.Block.X, C.Block.Y, C.Block.Z}, C.SharedBytes);
  return Text + describeArguments(*F.In, F.Launch->Fields);
}

std::string describe(const Fault &F, int ProcessId) {
  bool Overflowed = F.Record.Operation && !isNull(F);
  std::string Text = "==" + std::to_string(ProcessId) + "== gpubounds: " +
                     (isNull(F)    ? "null-pointer"
                      : Overflowed ? "index-overflow"
                                   : "out-of-bounds") +
                     " " + name(F.At->Kind) + " of " +
                     countOf(F.Record.Bytes, "byte") + " in kernel " +
                     F.In->Name + "\n";
  auto Line = [&](const std::string &Words) { Text += "  " + Words + "\n"; };
  Line(F.At->Where.str() + (F.At->Text.empty() ? "" : "    " + F.At->Text));
  Line(accessLine(F));
  if (Overflowed)
    Line(overflowLine(F));
  if (!isNull(F))
    Line(objectLine(F));
  if (F.Launch)
    Line(launchLine(F));
  if (!F.Count)
    Line("there may be more on this line: the GPU was still busy, or had "
         "failed");
  else if (F.Count > 1)
    Line("this line made " + std::to_string(F.Count) + " bad accesses");
  return Text;
}

} // namespace gpubounds
