; RUN: %opt -passes=gpubounds-promote-locals -S %s | FileCheck %s

; SROA would delete the store past the end.
; CHECK-LABEL: @locals
; CHECK-NEXT: %overrun = alloca
; CHECK-NEXT: %past = getelementptr
; CHECK-NEXT: store i32 %n, ptr %past
; CHECK-NEXT: ret i32 %n
define i32 @locals(i32 %n) {
  %fine = alloca [2 x i32]
  %overrun = alloca [2 x i32]
  %last = getelementptr i32, ptr %fine, i64 1
  store i32 %n, ptr %last
  %past = getelementptr i32, ptr %overrun, i64 2
  store i32 %n, ptr %past
  %back = load i32, ptr %last
  ret i32 %back
}
