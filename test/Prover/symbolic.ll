; The proofs at launch and the model know a mask too.
; RUN: %opt -passes='print<gpubounds-obligations>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=LAUNCH
; RUN: %opt -passes='print<gpubounds-model>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=MODEL

; LAUNCH-DAG: = add bytes of y,
; LAUNCH-DAG: [[N:e[0-9]+]] = wrap n,
; LAUNCH: [[GAP:e[0-9]+]] = add [[N]],
; LAUNCH-NEXT: [[MASK:e[0-9]+]] = add [[GAP]], -1
; LAUNCH-NEXT: [[FAULT:e[0-9]+]] = min [[MASK]],
; LAUNCH-NEXT: in place of the contract, never [[FAULT]] >= 0

; MODEL: [[N:e[0-9]+]] = wrap n,
; MODEL: [[GAP:e[0-9]+]] = add [[N]],
; MODEL-NEXT: [[MASK:e[0-9]+]] = add [[GAP]], -1
; MODEL: write of 4 bytes in y, at e{{[0-9]+}}, surely if [[MASK]] >= 0, only if [[MASK]] >= 0
define ptx_kernel void @masked(ptr addrspace(1) %y, i32 %n) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %at = getelementptr float, ptr addrspace(1) %y, i32 %i
  %mask = icmp slt i32 %i, %n
  call void asm sideeffect "@$1 st.global.b32 [$0], 0;", "l,b"(ptr addrspace(1) %at, i1 %mask)
  ret void
}
