; RUN: %opt -passes='print<gpubounds-clean>' -disable-output %s 2>&1 | FileCheck %s

@table = internal constant [2 x i32] [i32 5, i32 6]

define internal i32 @element(i64 %i) {
  %at = getelementptr i32, ptr @table, i64 %i
  %value = load i32, ptr %at
  ret i32 %value
}

; Calls are inlined and constants folded, but a read past a table stays.
; CHECK-LABEL: kernel folds:
; CHECK-NOT: call
; CHECK: [[PAST:%.*]] = load i32
; CHECK: add i32 6, [[PAST]]
define ptx_kernel void @folds(ptr %out) {
  %last = call i32 @element(i64 1)
  %past = call i32 @element(i64 2)
  %sum = add i32 %last, %past
  store i32 %sum, ptr %out
  ret void
}

@handlers = global ptr @clear

define internal void @clear(ptr %p) {
  store i8 0, ptr %p
  ret void
}

; CHECK-LABEL: kernel indirect:
; CHECK: icmp eq ptr %handle, @clear
; CHECK-DAG: store i8 0, ptr %p
; CHECK-DAG: call void %handle(ptr %p)
define ptx_kernel void @indirect(ptr %handle, ptr %p) {
  call void %handle(ptr %p)
  ret void
}
