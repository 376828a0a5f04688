// Finds each ray's nearest triangle in a bounding volume hierarchy. A thread
// enters the nearer child first, and keeps the other on a stack.

#include "../Harness.h"

using namespace bench;

/// A leaf has Count triangles from First on. The children of any other node are
/// First and First + 1.
struct alignas(16) Box {
  float3 Low;
  int First;
  float3 High;
  int Count;
};

constexpr float Miss = 1e30f;

__device__ inline float3 minus(float3 A, float3 B) {
  return {A.x - B.x, A.y - B.y, A.z - B.z};
}

__device__ inline float dot(float3 A, float3 B) {
  return fmaf(A.x, B.x, fmaf(A.y, B.y, A.z * B.z));
}

__device__ inline float3 cross(float3 A, float3 B) {
  return {fmaf(A.y, B.z, -A.z * B.y), fmaf(A.z, B.x, -A.x * B.z),
          fmaf(A.x, B.y, -A.y * B.x)};
}

__device__ inline float distanceToBox(const Box &Node, float3 From,
                                      float3 Inverse) {
  float3 L = minus(Node.Low, From), H = minus(Node.High, From);
  L = {L.x * Inverse.x, L.y * Inverse.y, L.z * Inverse.z};
  H = {H.x * Inverse.x, H.y * Inverse.y, H.z * Inverse.z};
  float Enter = fmaxf(fmaxf(fminf(L.x, H.x), fminf(L.y, H.y)), fminf(L.z, H.z));
  float Leave = fminf(fminf(fmaxf(L.x, H.x), fmaxf(L.y, H.y)), fmaxf(L.z, H.z));
  return Enter <= Leave && Leave > 0 ? Enter : Miss;
}

/// The test of Moeller and Trumbore, for front faces.
__device__ inline float distanceToTriangle(float3 A, float3 B, float3 C,
                                           float3 From, float3 Along) {
  float3 Ab = minus(B, A), Ac = minus(C, A), Offset = minus(From, A);
  float3 P = cross(Along, Ac), Q = cross(Offset, Ab);
  float Determinant = dot(Ab, P), U = dot(Offset, P), V = dot(Along, Q);
  if (Determinant <= 0 || U < 0 || V < 0 || U + V > Determinant)
    return Miss;
  float Distance = dot(Ac, Q) / Determinant;
  return Distance > 0 ? Distance : Miss;
}

__global__ void
traceRays(int Rays, float3 From, const float3 *__restrict__ Directions,
          const Box *__restrict__ Nodes, const int3 *__restrict__ Triangles,
          const float3 *__restrict__ Vertices, float *__restrict__ Depth) {
  int Ray = blockIdx.x * blockDim.x + threadIdx.x;
  if (Ray >= Rays)
    return;
  float3 Along = Directions[Ray];
  float3 Inverse = {1 / Along.x, 1 / Along.y, 1 / Along.z};
  float Nearest = Miss;
  int Stack[64], Top = 0, Current = 0;
  while (true) {
    int First = Nodes[Current].First, Count = Nodes[Current].Count;
    for (int I = First; I < First + Count; ++I) {
      int3 Corner = Triangles[I];
      Nearest = fminf(Nearest,
                      distanceToTriangle(Vertices[Corner.x], Vertices[Corner.y],
                                         Vertices[Corner.z], From, Along));
    }
    if (Count == 0) {
      float Left = distanceToBox(Nodes[First], From, Inverse);
      float Right = distanceToBox(Nodes[First + 1], From, Inverse);
      bool IsRightNearer = Right < Left;
      if (fmaxf(Left, Right) < Nearest)
        Stack[Top++] = First + !IsRightNearer;
      if (fminf(Left, Right) < Nearest) {
        Current = First + IsRightNearer;
        continue;
      }
    }
    if (Top == 0)
      break;
    Current = Stack[--Top];
  }
  Depth[Ray] = Nearest;
}

/// Rough ground of Side by Side squares, each of two triangles.
struct Terrain {
  explicit Terrain(int Side) : Side(Side), Nodes(1) {
    auto Height = randomValues(1);
    for (int Y = 0; Y <= Side; ++Y)
      for (int X = 0; X <= Side; ++X)
        Vertices.push_back(make_float3(X, Y, Height(Vertices.size())));
    split(0, 0, 0, Side, Side);
  }

  void split(int Node, int X, int Y, int Width, int Length) {
    Box Bounds = {make_float3(X, Y, -1), 0,
                  make_float3(X + Width, Y + Length, 1), 0};
    if (Width * Length == 1) {
      Bounds.First = Triangles.size();
      Bounds.Count = 2;
      int Near = Y * (Side + 1) + X, Far = Near + Side + 1;
      Triangles.push_back({Near, Near + 1, Far});
      Triangles.push_back({Near + 1, Far + 1, Far});
    } else {
      Bounds.First = Nodes.size();
      Nodes.resize(Nodes.size() + 2);
      int Dx = Width > Length ? Width / 2 : 0, Dy = Dx ? 0 : Length / 2;
      split(Bounds.First, X, Y, Width - Dx, Length - Dy);
      split(Bounds.First + 1, X + Dx, Y + Dy, Width - Dx, Length - Dy);
    }
    Nodes[Node] = Bounds;
  }

  int Side;
  std::vector<Box> Nodes;
  std::vector<int3> Triangles;
  std::vector<float3> Vertices;
};

static void run(const Run &Bench) {
  const int Side = Bench.size(256, 8), Pixels = Bench.size(1024, 16);
  const int Rays = Pixels * Pixels;
  Terrain Ground(Side);
  // The eye is above the middle of one edge.
  float3 Eye = {Side * 0.5f, 0, Side * 0.5f};
  Buffer<float3> Directions(Rays, [&](int I) {
    int Column = I % Pixels, Row = I / Pixels;
    return float3{(Column + 0.5f) / Pixels - 0.5f, (Row + 0.5f) / Pixels,
                  -0.5f};
  });
  Buffer<Box> Nodes(Ground.Nodes);
  Buffer<int3> Triangles(Ground.Triangles);
  Buffer<float3> Vertices(Ground.Vertices);
  Buffer<float> Depth(Rays);
  Bench.timeKernel(Depth, [&] {
    traceRays<<<blocksFor(Rays, 128), 128>>>(Rays, Eye, Directions.data(),
                                             Nodes.data(), Triangles.data(),
                                             Vertices.data(), Depth.data());
  });
}

static const Registration Registered("irregular-ray-traversal", run);
