; RUN: %opt -passes=gpubounds-nvcc-attributes,gpubounds-nvcc-managed,gpubounds-nvcc-linkage -S %s | FileCheck %s

; CHECK: @counter = addrspace(1) global i32 0{{$}}
@counter = addrspace(1) global i32 0, section "__gpubounds_managed"

@keyword = private constant [27 x i8] c"gpubounds.nvcc.__maxnreg__\00", section "llvm.metadata"
@limit = private constant { i32 } { i32 40 }, section "llvm.metadata"
@llvm.global.annotations = appending global [1 x { ptr, ptr, ptr, i32, ptr }] [{ ptr, ptr, ptr, i32, ptr } { ptr @kernel, ptr @keyword, ptr null, i32 0, ptr @limit }], section "llvm.metadata"

; CHECK: define ptx_kernel void @kernel() [[ATTRIBUTES:#[0-9]+]]
; CHECK: attributes [[ATTRIBUTES]] = { "nvvm.maxnreg"="40"
; CHECK: !{ptr addrspace(1) @counter, !"managed", i32 1}
define ptx_kernel void @kernel() {
  ret void
}
