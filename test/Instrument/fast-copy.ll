; RUN: %opt -passes=gpubounds -gpubounds-budget=0 -S %s | FileCheck %s

; Tests before the loop lead to a copy that has no check, and has its flags back.
; CHECK-LABEL: define {{.*}} @__gpubounds_residual_{{[0-9]+}}_fill(
; CHECK: @llvm.sadd.with.overflow.i32
; CHECK: [[I:%i[0-9]+]] = phi i32
; CHECK-NOT: icmp uge
; CHECK: add nsw i32 [[I]], 1
; CHECK: %i = phi i32
; CHECK: [[FAILS:%.*]] = icmp uge i32
; CHECK-NEXT: br i1 [[FAILS]], label
; CHECK: add i32 %i, 1
define ptx_kernel void @fill(ptr %y, i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %goes = icmp slt i32 %i, %n
  br i1 %goes, label %body, label %done
body:
  %wide = sext i32 %i to i64
  %at = getelementptr i8, ptr %y, i64 %wide
  store i8 0, ptr %at
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret void
}
