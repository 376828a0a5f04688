// The optimiser deletes or folds these overruns, so they must be seen first.
// RUN: %verdicts %s %remarks -w

#define KERNEL __global__ void

__device__ const int Primes[4] = {2, 3, 5, 7};
__device__ int Global[4];

struct Path {
  int Length;
  int Steps[3];
};

KERNEL localRead(int *Out) {
  int Local[4] = {1, 2, 3, 4};
  int Value = Local[4]; // not proved
  *Out = Value;
}

KERNEL localWrite(int *Out) {
  int Local[4] = {};
  Local[4] = 1; // not proved
  Local[-1] = 2; // not proved
  *Out = Local[0];
}

KERNEL constRead(int *Out) {
  const int Table[2] = {1, 2};
  int Sum = Primes[4]; // not proved
  Sum += Table[2]; // not proved
  *Out = Sum;
}

KERNEL global() {
  Global[3 + OFF] = 1; // proved
}

KERNEL throughStruct(int *Out, Path Given) {
  Path Own = {};
  int Sum = Own.Steps[3]; // not proved
  Sum += Given.Steps[3]; // not proved
  *Out = Sum;
}

KERNEL throughSelect(int *Out, int Flag) {
  int Short[2] = {1, 2}, Long[4] = {1, 2, 3, 4};
  int Sum = (Flag ? Short : Long)[2]; // not proved
  Sum += Long[Flag ? 1 : 4]; // not proved
  *Out = Sum;
}

KERNEL throughVariable(int *Out) {
  int Local[4] = {1, 2, 3, 4}, Index = 4;
  int Value = Local[Index]; // not proved
  *Out = Value;
}

__device__ int fifth(const int *P) {
  return P[4]; // not proved
}

KERNEL throughHelper(int *Out) {
  int Enough[5] = {}, Short[4] = {};
  *Out = fifth(Enough) + fifth(Short);
}
