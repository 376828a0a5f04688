; RUN: %opt -passes=gpubounds-strip-assumptions -S %s | FileCheck %s

; Each promise goes, and the flags leave a mark.
; CHECK-LABEL: @promises
; CHECK-NEXT: %i = load i32, ptr %p, align 4{{$}}
; CHECK-NEXT: %j = add i32 %i, 1, !gpubounds.signed
; CHECK-NEXT: %k = add i32 %j, 1{{$}}
; CHECK-NEXT: %small = icmp
; CHECK-NEXT: %at = getelementptr float, ptr %p, i32 %k, !gpubounds.inbounds
; CHECK-NEXT: %twice = fadd fast float
define void @promises(ptr %p, float %x) {
  %i = load i32, ptr %p, !range !0, !noundef !{}
  %j = add nsw i32 %i, 1
  %k = add nuw i32 %j, 1
  %small = icmp slt i32 %k, 8
  call void @llvm.assume(i1 %small)
  %at = getelementptr inbounds float, ptr %p, i32 %k
  %twice = fadd fast float %x, %x
  store float %twice, ptr %at
  ret void
}

!0 = !{i32 0, i32 4}
