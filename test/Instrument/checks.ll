; RUN: %opt -passes=gpubounds -S %s | FileCheck %s

; CHECK-LABEL: define ptx_kernel void @gather(
; CHECK-NOT: br

; The residual variant checks only the store, and only where its mask is set.
; CHECK-LABEL: define {{.*}} @__gpubounds_residual_{{[0-9]+}}_gather(
; CHECK-NOT: br
; CHECK: %i = load i32
; CHECK: [[OUTSIDE:%.*]] = icmp uge i32
; CHECK-NEXT: [[FAILS:%.*]] = select i1 %mask, i1 [[OUTSIDE]], i1 false
; CHECK-NEXT: br i1 [[FAILS]], label %[[SLOW:.*]], label %[[MADE:.*]], !prof
; CHECK: [[SLOW]]:
; CHECK: [[SKIPS:%.*]] = call i1 @__gpubounds_inspect(
; CHECK-NEXT: br i1 [[SKIPS]], label %{{.*}}, label %[[MADE]]
; CHECK: [[MADE]]:
; CHECK-NEXT: st.global

; CHECK-LABEL: define {{.*}} @__gpubounds_full_{{[0-9]+}}_gather(
; CHECK: @__gpubounds_inspect(
; CHECK: = load i32, ptr addrspace(1) %from
; CHECK: @__gpubounds_inspect(
; CHECK: st.global
; CHECK-LABEL: define {{.*}} @__gpubounds_anchor(
define ptx_kernel void @gather(ptr addrspace(1) %index, ptr addrspace(1) %x, i32 %n) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr i32, ptr addrspace(1) %index, i32 %thread
  %i = load i32, ptr addrspace(1) %from
  %at = getelementptr float, ptr addrspace(1) %x, i32 %i
  %mask = icmp slt i32 %thread, %n
  call void asm sideeffect "@$1 st.global.b32 [$0], 0;", "l,b"(ptr addrspace(1) %at, i1 %mask) convergent
  ret void
}
