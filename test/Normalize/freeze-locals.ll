; RUN: %opt -passes=gpubounds-freeze-locals -S %s | FileCheck %s

; An index that is never set must not become whatever suits the optimiser.
; CHECK: %index = alloca i32
; CHECK-NEXT: [[ANY:%.*]] = freeze i32 undef
; CHECK-NEXT: store i32 [[ANY]], ptr %index
; CHECK-NEXT: %real = alloca float
; CHECK-NEXT: %i = load
define i32 @unset() {
  %index = alloca i32
  %real = alloca float
  %i = load i32, ptr %index
  ret i32 %i
}
