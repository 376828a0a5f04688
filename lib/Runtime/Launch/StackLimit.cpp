#include "Runtime/Launch/StackLimit.h"

namespace gpubounds {

void StackLimit::refresh() {
  size_t Limit = Granted;
  Cuda.cuCtxGetLimit(&Limit, CU_LIMIT_STACK_SIZE);
  // If it differs, the program has set it since.
  if (Limit != Granted)
    Asked = Granted = Limit;
}

size_t StackLimit::asked() {
  std::lock_guard Locked(Lock);
  RelaxedCapture Relaxed(Cuda);
  refresh();
  return Asked;
}

bool StackLimit::has(Need N) {
  std::lock_guard Locked(Lock);
  RelaxedCapture Relaxed(Cuda);
  refresh();
  return Granted >= limitFor(N);
}

bool StackLimit::reserve(Need N) {
  std::lock_guard Locked(Lock);
  RelaxedCapture Relaxed(Cuda);
  refresh();
  Wanted = {std::max(Wanted.Extra, N.Extra), std::max(Wanted.Frame, N.Frame)};
  return Granted < limitFor(Wanted) &&
         Cuda.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, limitFor(Wanted)) ==
             CUDA_SUCCESS &&
         Cuda.cuCtxGetLimit(&Granted, CU_LIMIT_STACK_SIZE) == CUDA_SUCCESS;
}

void StackLimit::setByProgram() {
  {
    std::lock_guard Locked(Lock);
    Asked = Granted = 0;
  }
  reserve({});
}

bool StackLimit::release() {
  std::lock_guard Locked(Lock);
  RelaxedCapture Relaxed(Cuda);
  refresh();
  return Granted != Asked &&
         Cuda.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, Asked) == CUDA_SUCCESS;
}

} // namespace gpubounds
