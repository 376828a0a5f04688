// An array in a struct is bounded however its pointer is made.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 -w %s -o %t && %{check}
// RUN: %build -O2 -w %s -o %t && %{check}

#include "../Inputs/Helpers.h"

// CHECK: the right ones are over

struct Bucket {
  int Keys[4], Count;
};
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel walks(
// CHECK:   wrote element 4 of Bucket::Keys, which has 4 (0 bytes past the end), at byte 16 of B
KERNEL walks(Bucket *B, int Over) {
  for (int *At = B->Keys; At < B->Keys + 4 + Over; ++At)
    *At = -1;
}

// CHECK: gpubounds: out-of-bounds write of 20 bytes in kernel fills(
// CHECK:   wrote elements 0 to 4 of Bucket::Keys, which has 4
KERNEL fills(Bucket *B, int Over) { memset(B->Keys, 0, (4 + Over) * sizeof(int)); }

template <int I> __device__ int keyAt(const Bucket &B) { return B.Keys[I]; }
// CHECK: gpubounds: out-of-bounds read of 4 bytes in kernel constantInLocal(
// CHECK:   read element 4 of Bucket::Keys
KERNEL constantInLocal(int *Out, int Over) {
  Bucket B{{1, 2, 3, 4}, 5};
  *Out = Over ? keyAt<4>(B) : keyAt<3>(B);
}

struct Shape {
  int Sizes[4], Strides[4];
};
// CHECK: gpubounds: out-of-bounds read of 4 bytes in kernel peeled(
// CHECK:   read element 4 of Shape::Sizes
KERNEL peeled(Shape S, int *Out, int Over) {
  for (int D = 0; D < 3 + Over; ++D)
    *Out += S.Sizes[D + 1];
}

__device__ void put(int *Into, int I) { Into[I] = 1; }
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel decaysInShared(
// CHECK:   wrote element 4 of Shape::Sizes
KERNEL decaysInShared(int Over) {
  __shared__ Shape S;
  put(S.Sizes, 3 + Over);
}

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel beforeTail(
// CHECK:   wrote element -1 of Shape::Strides
KERNEL beforeTail(Shape *S, int Over) { S->Strides[-Over] = 1; }

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel swaps(
// CHECK:   wrote element 4 of its array, which has 4
KERNEL swaps(Bucket *B, int Rounds, int Over) {
  int *Now = B[0].Keys, *Next = B[1].Keys;
  for (int R = 0; R < Rounds; ++R) {
    Next[3 + Over] = *Now;
    int *Old = Now;
    Now = Next, Next = Old;
  }
}

struct Uneven {
  int Short[2], Long[8], After;
};
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel chooses(
// CHECK:   wrote element 2 of its array, which has 2
KERNEL chooses(Uneven *U, int Over) { (threadIdx.x ? U->Long : U->Short)[1 + Over] = 1; }

struct Pixel {
  unsigned char Colours[3], Alpha;
};
// CHECK: gpubounds: out-of-bounds write of 1 byte in kernel beforeChar(
// CHECK:   wrote element 3 of Pixel::Colours
KERNEL beforeChar(Pixel *P, int Over) {
  unsigned char *At = P->Colours;
  At[2 + Over] = 1;
}

struct Base {
  int Slots[2];
  __device__ int &at(int I) { return Slots[I]; }
};
struct Derived : Base {
  int Used;
};
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel inBase(
// CHECK:   wrote element 2 of Base::Slots
KERNEL inBase(Derived *D, int Over) { D->at(1 + Over) = 1; }

struct Vector {
  int Parts[3];
  __device__ int &operator[](int I) { return Parts[I]; }
};
struct Particle {
  Vector Place, Speed;
};
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel nested(
// CHECK:   wrote element 3 of Vector::Parts
KERNEL nested(Particle *P, int Over) { P->Place[2 + Over] = 1; }
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel inElement(
// CHECK:   wrote element 3 of Vector::Parts
KERNEL inElement(Vector *All, int Over) { All[threadIdx.x].Parts[2 + Over] = 1; }

// CHECK: gpubounds: out-of-bounds read of 4 bytes in kernel {{.*}}captures
// CHECK:   read element 2 of {{.*}}, which has 2
KERNEL captures(int *Out, int Over) {
  int Two[2] = {1, 2}, After = 3;
  *Out = [Two, After](int I) { return Two[I] + After; }(1 + Over);
}

struct Message {
  int Size, Words[2];
};
KERNEL byDesign(Message *M, Vector *All, Bucket *B, int *Other, int Five) {
  M->Words[Five] = All[0].Parts[Five] = All->Parts[Five] = 1;
  put(All[1].Parts, Five);
  memset(All[threadIdx.x].Parts, 0, Five * sizeof(int));
  reinterpret_cast<int *>(B)[Five] = 1;
  (Five ? Other : B->Keys)[Five] = 1;
}

void launchAll(int Over) {
  Bucket *B = zeros<Bucket>(2);
  int *Out = zeros(8);
  walks<<<1, 1>>>(B, Over), finish();
  fills<<<1, 1>>>(B, Over), finish();
  constantInLocal<<<1, 1>>>(Out, Over), finish();
  peeled<<<1, 1>>>({}, Out, Over), finish();
  decaysInShared<<<1, 1>>>(Over), finish();
  beforeTail<<<1, 1>>>(zeros<Shape>(1), Over), finish();
  swaps<<<1, 1>>>(B, 1, Over), finish();
  chooses<<<1, 1>>>(zeros<Uneven>(1), Over), finish();
  beforeChar<<<1, 1>>>(zeros<Pixel>(1), Over), finish();
  inBase<<<1, 1>>>(zeros<Derived>(1), Over), finish();
  nested<<<1, 1>>>(zeros<Particle>(1), Over), finish();
  inElement<<<1, 1>>>(zeros<Vector>(2), Over), finish();
  captures<<<1, 1>>>(Out, Over), finish();
  byDesign<<<1, 1>>>(zeros<Message>(4), zeros<Vector>(4), B, Out, 5), finish();
}

int main() {
  launchAll(opaque(0));
  fputs("the right ones are over\n", stderr);
  launchAll(opaque(1));
}
