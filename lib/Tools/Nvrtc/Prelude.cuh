// What NVRTC gives a source unasked, for clang to compile it.
#pragma clang system_header

#include <assert.h>
// Under NVRTC, sources often take these from libcu++.
#include <limits>
#include <tuple>

#include "../../include/gpubounds/nvcc.h"

#ifdef GPUBOUNDS_HIDE_HOST_NAMES
// NVRTC has no system headers, so a source may define these itself.
#define int8_t __gpubounds_int8_t
#define int16_t __gpubounds_int16_t
#define int32_t __gpubounds_int32_t
#define int64_t __gpubounds_int64_t
#define uint8_t __gpubounds_uint8_t
#define uint16_t __gpubounds_uint16_t
#define uint32_t __gpubounds_uint32_t
#define uint64_t __gpubounds_uint64_t
#define intptr_t __gpubounds_intptr_t
#define uintptr_t __gpubounds_uintptr_t
#define intmax_t __gpubounds_intmax_t
#define uintmax_t __gpubounds_uintmax_t
#define std __gpubounds_std
namespace std {}
#endif

#define __CUDACC_RTC__ 1
#ifndef GPUBOUNDS_HIDE_HOST_NAMES
// NVIDIA's headers would define again what the host's have defined.
#pragma gpubounds_program_macro __CUDACC_RTC__
#endif
