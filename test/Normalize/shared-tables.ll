; RUN: %opt -passes=gpubounds-shared-tables -S %s | FileCheck %s

@a = internal addrspace(3) global [4 x float] undef
@b = internal addrspace(3) global [4 x float] undef
@table = private constant [2 x ptr] [ptr addrspacecast (ptr addrspace(3) @a to ptr), ptr addrspacecast (ptr addrspace(3) @b to ptr)]
@numbers = private constant [2 x i32] [i32 1, i32 2]

; CHECK-LABEL: @pick
; CHECK: [[LOCAL:%.*]] = alloca [2 x ptr]
; CHECK-DAG: store {{.*}} @a to
; CHECK-DAG: store {{.*}} @b to
; CHECK: %slot = getelementptr ptr, ptr [[LOCAL]], i64 %i
; CHECK: %number = getelementptr i32, ptr @numbers
define ptr @pick(i64 %i) {
  %slot = getelementptr ptr, ptr @table, i64 %i
  %number = getelementptr i32, ptr @numbers, i64 %i
  %found = load ptr, ptr %slot
  ret ptr %found
}
