; RUN: %opt -passes='print<gpubounds-accesses>' -disable-output %s 2>&1 | FileCheck %s
; RUN: %opt -passes=gpubounds-tag-tables -S %s | FileCheck %s --check-prefix=IR

@a = internal addrspace(3) global [8 x i32] undef
@b = internal addrspace(3) global [8 x i32] undef

; CHECK-LABEL: kernel tagged:
; CHECK: write of 4 bytes in {{a or b|b or a}},
; IR-LABEL: @tagged(
; IR: store {{.*}} i64 288230376151711744
; IR: lshr i64 {{.*}}, 58
define ptx_kernel void @tagged(i64 %i) {
  %table = alloca [2 x ptr]
  %second = getelementptr [2 x ptr], ptr %table, i64 0, i64 1
  store ptr addrspacecast (ptr addrspace(3) @a to ptr), ptr %table
  store ptr addrspacecast (ptr addrspace(3) @b to ptr), ptr %second
  %slot = getelementptr [2 x ptr], ptr %table, i64 0, i64 %i
  %chosen = load ptr, ptr %slot
  store i32 0, ptr %chosen
  ret void
}

; Others can see this table, so it has no tags, and no lookup would find the array.
; CHECK-LABEL: kernel visible:
; CHECK: write of 4 bytes, {{.*}} unchecked: its pointer may lead to a variable, which no lookup finds
; IR-LABEL: @visible(
; IR-NOT: lshr
define ptx_kernel void @visible(ptr %table, i64 %i) {
  store ptr addrspacecast (ptr addrspace(3) @a to ptr), ptr %table
  %slot = getelementptr ptr, ptr %table, i64 %i
  %chosen = load ptr, ptr %slot
  store i32 0, ptr %chosen
  ret void
}
