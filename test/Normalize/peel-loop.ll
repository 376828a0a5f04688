; RUN: %opt -passes=gpubounds-peel-loop -S %s | FileCheck %s

; One round for each element, and then what is left of the loop.
; CHECK-COUNT-4: load i32
; CHECK-NOT: load i32
define ptx_kernel void @product(ptr byval([3 x i32]) align 4 %sizes, i32 %rank, ptr %out) {
entry:
  br label %test
test:
  %d = phi i32 [ 0, %entry ], [ %next, %body ]
  %all = phi i32 [ 1, %entry ], [ %more, %body ]
  %goes = icmp slt i32 %d, %rank
  br i1 %goes, label %body, label %done
body:
  %wide = sext i32 %d to i64
  %at = getelementptr [3 x i32], ptr %sizes, i64 0, i64 %wide
  %size = load i32, ptr %at
  %more = mul i32 %all, %size
  %next = add i32 %d, 1
  br label %test
done:
  store i32 %all, ptr %out
  ret void
}
