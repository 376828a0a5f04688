; An optimiser copies a test onto each path, and merges the answers.
; RUN: %opt -passes='print<gpubounds-contract>' -disable-output %s 2>&1 | FileCheck %s

@a = addrspace(1) global [64 x i32] zeroinitializer

; CHECK-LABEL: kernel turned:
; CHECK-NEXT: site 0: proved: read
; CHECK-NEXT: site 1: proved: write
define ptx_kernel void @turned(i1 %which) {
entry:
  %x = load volatile i32, ptr addrspace(1) @a
  %fits = icmp ult i32 %x, 64
  br i1 %which, label %other, label %merge
other:
  %y = lshr i32 %x, 1
  %also = icmp ugt i32 64, %y
  br label %merge
merge:
  %test = phi i1 [ %fits, %entry ], [ %also, %other ]
  %i = phi i32 [ %x, %entry ], [ %y, %other ]
  br i1 %test, label %write, label %end
write:
  %wide = zext i32 %i to i64
  %at = getelementptr i32, ptr addrspace(1) @a, i64 %wide
  store i32 1, ptr addrspace(1) %at
  br label %end
end:
  ret void
}

; CHECK-LABEL: kernel opposite:
; CHECK-NEXT: site 0: proved: read
; CHECK-NEXT: site 1: checked: write
define ptx_kernel void @opposite(i1 %which) {
entry:
  %x = load volatile i32, ptr addrspace(1) @a
  %fits = icmp ult i32 %x, 64
  br i1 %which, label %other, label %merge
other:
  %y = lshr i32 %x, 1
  %also = icmp ugt i32 %y, 64
  br label %merge
merge:
  %test = phi i1 [ %fits, %entry ], [ %also, %other ]
  %i = phi i32 [ %x, %entry ], [ %y, %other ]
  br i1 %test, label %write, label %end
write:
  %wide = zext i32 %i to i64
  %at = getelementptr i32, ptr addrspace(1) @a, i64 %wide
  store i32 1, ptr addrspace(1) %at
  br label %end
end:
  ret void
}
