#include "Format/Encoding.h"
#include "Support/Hash.h"

#include <gtest/gtest.h>

#include <cstring>

using namespace gpubounds;

namespace {

Descriptor sample() {
  Kernel K;
  K.Symbol = "_Z5scalePfi";
  K.Name = "scale(float*, int)";
  K.ParamBytes = {64, 64};
  K.ParamOffsets = {0, 64};
  K.Fields = {{"y", 0, 0, 8, false, true}, {"n", 1, 0, 4, true, false}};
  K.Objects = {{ObjectKind::Buffer, "y", 0, 0, 4},
               {ObjectKind::Shared, "tile", 0, UINT64_MAX, 4}};
  K.Sites = {
      {{"a.cu", 7, 36}, "y[i] = 0;", AccessKind::Write, Verdict::Checked}};
  K.Operations = {{{"a.cu", 6, 3}, '*', 32}};
  ExprBuilder B;
  K.Contract = B.extract(B.make(Op::Add, B.input({InputKind::BytesAfter, 0}),
                                B.constant(-pow2(100))));
  K.Clauses = {{2, "y is huge", {0}}};
  return {"sm_90", {K}};
}

bool isRejected(std::string_view Encoded) {
  std::string Problem;
  return !decode(Encoded, Problem) && !Problem.empty();
}

TEST(Encoding, RoundTrips) {
  std::string Encoded = encode(sample()), Problem;
  std::optional<Descriptor> D = decode(Encoded, Problem);
  ASSERT_TRUE(D) << Problem;
  EXPECT_EQ(encode(*D), Encoded);
  EXPECT_EQ(D->Architecture, "sm_90");
  const Kernel &K = D->Kernels.at(0);
  EXPECT_EQ(K.Name, "scale(float*, int)");
  EXPECT_TRUE(K.Fields.at(0).IsPointer && K.Fields.at(1).IsSigned);
  EXPECT_EQ(K.Objects.at(1).Bytes, UINT64_MAX);
  EXPECT_EQ(K.Sites.at(0).Where.str(), "a.cu:7:36");
  EXPECT_EQ(K.Sites.at(0).Result, Verdict::Checked);
  EXPECT_EQ(K.Operations.at(0).Symbol, '*');
  EXPECT_EQ(K.Clauses.at(0).Text, "y is huge");
  std::vector<Wide> Scratch;
  EXPECT_EQ(
      evaluate(K.Contract, [](Input) { return 1; }, Scratch), 1 - pow2(100));
}

TEST(Encoding, RejectsEveryTruncation) {
  std::string Encoded = encode(sample());
  for (size_t Length = 0; Length < Encoded.size(); ++Length)
    EXPECT_TRUE(isRejected(Encoded.substr(0, Length))) << Length;
}

TEST(Encoding, RejectsEveryFlippedBit) {
  std::string Encoded = encode(sample());
  for (size_t Bit = 0; Bit < Encoded.size() * 8; ++Bit) {
    std::string Damaged = Encoded;
    Damaged[Bit / 8] = char(Damaged[Bit / 8] ^ 1 << Bit % 8);
    EXPECT_TRUE(isRejected(Damaged)) << Bit;
  }
}

TEST(Encoding, RejectsIndicesThatReferToNothing) {
  void (*Damages[])(Kernel &) = {
      [](Kernel &K) { K.Fields[1].Param = 2; },
      [](Kernel &K) { K.Fields[1].Bytes = 3; },
      [](Kernel &K) { K.Objects[0].Field = 2; },
      [](Kernel &K) { K.Objects[0].Kind = ObjectKind::Local; },
      [](Kernel &K) { K.Sites[0].Result = Verdict(200); },
      [](Kernel &K) { K.Clauses[0].Holds = 3; },
      [](Kernel &K) { K.Clauses[0].Sites = {1}; },
      [](Kernel &K) { K.Contract.back().Operands[0] = 2; }};
  for (auto *Damage : Damages) {
    Descriptor D = sample();
    Damage(D.Kernels[0]);
    EXPECT_TRUE(isRejected(encode(D)));
  }
}

/// A descriptor whose one string is "sm_90", and that has \p Fields.
std::optional<Descriptor> withFields(std::vector<char> Fields) {
  constexpr size_t LengthAt = 16, HashAt = 20, PayloadAt = 28;
  std::string Payload = "\x01\x05sm_90", Problem;
  Payload.append(Fields.begin(), Fields.end()).push_back(0);
  std::string Whole = encode(Descriptor()).substr(0, PayloadAt) + Payload;
  uint32_t Length = Payload.size();
  uint64_t Hash = hash(Payload);
  std::memcpy(&Whole[LengthAt], &Length, sizeof Length);
  std::memcpy(&Whole[HashAt], &Hash, sizeof Hash);
  return decode(Whole, Problem);
}

TEST(Encoding, AFieldMayBeMissing) {
  EXPECT_EQ(withFields({}).value().Architecture, "");
  // One kernel, with only its name.
  Kernel K = withFields({2, 5, 1, 2, 1, 1, 0}).value().Kernels.at(0);
  EXPECT_EQ(K.Name, "sm_90");
  EXPECT_TRUE(K.Symbol.empty() && K.Sites.empty() && !K.MayWait);
}

TEST(Encoding, AnUnknownFieldIsSkipped) {
  Descriptor D =
      withFields({1, 1, 1, 2, 9, 1, 2, 1, 1, 99, 2, 7, 7, 0, 100, 3, 1, 2, 3})
          .value();
  EXPECT_EQ(D.Architecture, "sm_90");
  EXPECT_EQ(D.Kernels.at(0).Name, "sm_90");
}

TEST(Encoding, RejectsAFieldOfTheWrongLength) {
  EXPECT_FALSE(withFields({1, 2, 1, 1}));
  EXPECT_FALSE(withFields({1, 0}));
  EXPECT_FALSE(withFields({100, 9, 1}));
}

TEST(ObjectKinds, OnlyTheGpuKnowsSomeSizes) {
  for (uint8_t Number = 0; Number <= uint8_t(ObjectKind::Last); ++Number) {
    auto Kind = ObjectKind(Number);
    bool IsFoundOnGpu = Kind == ObjectKind::Loaded ||
                        Kind == ObjectKind::Heap ||
                        Kind == ObjectKind::Argument;
    EXPECT_EQ(isSizedAtLaunch(Kind), !IsFoundOnGpu) << name(Kind);
    EXPECT_EQ(isLaidOut(Kind), !IsFoundOnGpu && Kind != ObjectKind::Buffer)
        << name(Kind);
  }
}

TEST(Encoding, ANewerVersionAsksForAnUpgrade) {
  std::string Encoded = encode(sample()), Problem;
  // The version follows the magic string, which ends in a newline.
  ++Encoded[Encoded.find('\n') + 1];
  EXPECT_FALSE(decode(Encoded, Problem));
  EXPECT_NE(Problem.find("upgrade gpubounds"), std::string::npos) << Problem;
}

TEST(Encoding, FindsEachWholeDescriptorOnce) {
  std::string First = encode(sample()), Second = encode({"sm_80", {}});
  std::string Binary = "code" + First.substr(0, 40) + First + "data" + Second +
                       First + Second.substr(0, 20);
  EXPECT_EQ(findDescriptors(Binary),
            (std::vector<std::string_view>{First, Second}));
  EXPECT_NE(descriptorId(First), descriptorId(Second));
}

} // namespace
