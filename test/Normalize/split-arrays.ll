; RUN: %opt -passes=gpubounds-split-arrays,gpubounds-promote-locals -S %s | FileCheck %s

%struct.View = type { [4 x i32], ptr }

; The pointer beside the array needs no lookup.
; CHECK-LABEL: @beside
; CHECK: alloca [4 x i32]
; CHECK-NOT: alloca
; CHECK: ret ptr %data
define ptr @beside(ptr %data, i64 %i) {
  %view = alloca %struct.View
  %field = getelementptr %struct.View, ptr %view, i32 0, i32 1
  store ptr %data, ptr %field
  %sizes = getelementptr %struct.View, ptr %view, i32 0, i32 0
  %size = getelementptr [4 x i32], ptr %sizes, i64 0, i64 %i
  store i32 1, ptr %size
  %back = load ptr, ptr %field
  ret ptr %back
}
