; RUN: %opt -passes=gpubounds-local-pointers -S %s | FileCheck %s

; CHECK-LABEL: @one_object
; CHECK: [[ADDRESS:%.*]] = ptrtoint ptr %row to i64
; CHECK: [[START:%.*]] = ptrtoint ptr %x to i64
; CHECK: [[OFFSET:%.*]] = sub i64 [[ADDRESS]], [[START]]
; CHECK: [[SUM:%.*]] = add i64 [[START]], [[OFFSET]]
; CHECK: [[ROW:%.*]] = inttoptr i64 [[SUM]] to ptr, !gpubounds.same_object
; CHECK: store i32 0, ptr [[ROW]]
define ptx_kernel void @one_object(ptr %x, i64 %i) {
  %rows = alloca [2 x ptr]
  store ptr %x, ptr %rows
  %second = getelementptr ptr, ptr %rows, i64 1
  %further = getelementptr i32, ptr %x, i64 8
  store ptr %further, ptr %second
  %slot = getelementptr ptr, ptr %rows, i64 %i
  %row = load ptr, ptr %slot
  store i32 0, ptr %row
  ret void
}

; CHECK-LABEL: @two_objects
; CHECK: store i32 0, ptr %row
define ptx_kernel void @two_objects(ptr %x, ptr %y, i64 %i) {
  %rows = alloca [2 x ptr]
  store ptr %x, ptr %rows
  %second = getelementptr ptr, ptr %rows, i64 1
  store ptr %y, ptr %second
  %slot = getelementptr ptr, ptr %rows, i64 %i
  %row = load ptr, ptr %slot
  store i32 0, ptr %row
  ret void
}
