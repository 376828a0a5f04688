; RUN: %opt -passes=gpubounds-mark-members -S %s | FileCheck %s

%struct.Packet = type { [4 x i32], i32, [4 x i32] }

; Programs allocate room after a trailing array.
; CHECK: %inner = getelementptr {{.*}} !gpubounds.member [[NAME:![0-9]+]]
; CHECK: %trailing = getelementptr {{[^!]*$}}
; CHECK: [[NAME]] = !{!"Packet"}
define void @fill(ptr %p, i64 %i) {
  %head = getelementptr %struct.Packet, ptr %p, i32 0, i32 0
  %inner = getelementptr [4 x i32], ptr %head, i64 0, i64 %i
  %tail = getelementptr %struct.Packet, ptr %p, i32 0, i32 2
  %trailing = getelementptr [4 x i32], ptr %tail, i64 0, i64 %i
  store i32 0, ptr %inner
  store i32 0, ptr %trailing
  ret void
}
