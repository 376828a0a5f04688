; RUN: %opt -passes=gpubounds-expand-masks -S %s | FileCheck %s

; CHECK-LABEL: @masked
; CHECK: [[FIRST:%.*]] = icmp slt i32
; CHECK: [[SECOND:%.*]] = icmp slt i32
; CHECK: br i1 [[FIRST]]
; CHECK: store float
; CHECK: br i1 [[SECOND]]
; CHECK: store float
define void @masked(ptr %p, <2 x i32> %i, <2 x i32> %n) {
  %mask = icmp slt <2 x i32> %i, %n
  call void @llvm.masked.store(<2 x float> zeroinitializer, ptr align 4 %p, <2 x i1> %mask)
  ret void
}

; CHECK-LABEL: @plain
; CHECK-NEXT: add <2 x i32>
define <2 x i32> @plain(<2 x i32> %i) {
  %twice = add <2 x i32> %i, %i
  ret <2 x i32> %twice
}
