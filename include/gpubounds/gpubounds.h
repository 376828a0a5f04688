/* The public header of gpubounds. A program needs no header to be checked. */
#ifndef GPUBOUNDS_GPUBOUNDS_H
#define GPUBOUNDS_GPUBOUNDS_H

#include <stddef.h>

#define GPUBOUNDS_VERSION_MAJOR 0
#define GPUBOUNDS_VERSION_MINOR 1

/* With clang, leaves a kernel or a device function, and what it calls,
   unchecked. */
#if defined(__clang__) && defined(__CUDA_ARCH__)
#define GPUBOUNDS_UNCHECKED __attribute__((disable_sanitizer_instrumentation))
#else
#define GPUBOUNDS_UNCHECKED
#endif

/* Gives start. What is derived from that may reach only count elements. */
#define GPUBOUNDS_PART(start, count)                                           \
  ((__typeof__(&*(start)))gpubounds_part((start),                              \
                                         (size_t)(count) * sizeof *(start)))

/* The plugin gives this its meaning. Without it, it does nothing. */

#ifdef __CUDACC__
__host__ __device__
#endif
    __attribute__((nothrow)) static inline void *
    gpubounds_part(const volatile void *Start, size_t Bytes) {
  (void)Bytes;
  return (void *)Start;
}

/* The plugin gives the functions below their meaning. Without it they call
   these, which gpubounds run and gpubounds-nvcc define. */
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((weak, visibility("default"))) void
gpubounds_run_region_add(const void *Start, size_t Bytes, const char *Name);
__attribute__((weak, visibility("default"))) void
gpubounds_run_region_add_captured(const void *Start, size_t Bytes,
                                  const char *Name);
__attribute__((weak, visibility("default"))) void
gpubounds_run_region_remove(const void *Start);
#ifdef __cplusplus
}
#endif

/* A pool has given out Bytes at Start. Reports call them Name, which is copied
   and may be null. */
static inline void gpubounds_region_add(const void *Start, size_t Bytes,
                                        const char *Name) {
  if (gpubounds_run_region_add)
    gpubounds_run_region_add(Start, Bytes, Name);
}

/* The same while a stream captures a graph. Each replay brings the region back,
   so it stays open to kernels once it is removed. */
static inline void gpubounds_region_add_captured(const void *Start,
                                                 size_t Bytes,
                                                 const char *Name) {
  if (gpubounds_run_region_add_captured)
    gpubounds_run_region_add_captured(Start, Bytes, Name);
}

/* The pool has taken back the region at Start. */
static inline void gpubounds_region_remove(const void *Start) {
  if (gpubounds_run_region_remove)
    gpubounds_run_region_remove(Start);
}

#endif
