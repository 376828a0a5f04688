; RUN: %opt -passes=gpubounds-mark-parts -S %s | FileCheck %s

@keys = private constant [37 x i8] c"gpubounds.member:0,16,4,Packet::keys\00"
declare ptr @gpubounds_part(ptr, i64)

; CHECK-LABEL: define void @member(
; CHECK-NEXT: getelementptr [0 x {}], ptr %p, i64 16, i64 0, !gpubounds.part [[MEMBER:![0-9]+]]
define void @member(ptr %p) {
  %keys = call ptr @llvm.ptr.annotation(ptr %p, ptr @keys, ptr null, i32 0, ptr null)
  store i32 0, ptr %keys
  ret void
}

; Row 0 stands for the whole array.
; CHECK-LABEL: define void @rows(
; CHECK: [[ROW:%[0-9]+]] = getelementptr [0 x {}], ptr %later, i64 32, i64 0, !gpubounds.part
; CHECK: %in_later = getelementptr [8 x i32], ptr [[ROW]],
; CHECK: %in_first = getelementptr [8 x i32], ptr %first,
define void @rows(ptr %p, i64 %i, i64 %j) {
  %later = getelementptr [4 x [8 x i32]], ptr %p, i64 0, i64 %i
  %in_later = getelementptr [8 x i32], ptr %later, i64 0, i64 %j
  %first = getelementptr [4 x [8 x i32]], ptr %p, i64 0, i64 0
  %in_first = getelementptr [8 x i32], ptr %first, i64 0, i64 %j
  ret void
}

; CHECK-LABEL: define ptr @declared(
; CHECK-NEXT: getelementptr [0 x {}], ptr %p, i64 %bytes, i64 0, !gpubounds.part
define ptr @declared(ptr %p, i64 %bytes) {
  %part = call ptr @gpubounds_part(ptr %p, i64 %bytes)
  ret ptr %part
}

; CHECK: [[MEMBER]] = !{i64 0, !"Packet::keys", i64 4}
