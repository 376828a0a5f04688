; RUN: %opt -passes=gpubounds-copy-parameters -S %s | FileCheck %s

; CHECK-LABEL: @sizes
; CHECK: [[COPY:%.*]] = alloca { i32, i32 }
; CHECK: store i32 0, ptr [[COPY]]
; CHECK: load i32, ptr %kept
define ptx_kernel void @sizes(ptr byval({ i32, i32 }) align 4 %written, ptr byval({ i32, i32 }) align 4 %kept) {
  store i32 0, ptr %written
  %n = load i32, ptr %kept
  ret void
}
