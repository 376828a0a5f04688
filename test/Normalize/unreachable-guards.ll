; RUN: %opt -passes=gpubounds-unreachable-guards -S %s | FileCheck %s

; The optimiser deletes this branch from the original, so it guards nothing.
; CHECK-LABEL: @assumed
; CHECK: br i1 false, label %never, label %rest
define void @assumed(i1 %bad) {
  br i1 %bad, label %never, label %rest
never:
  unreachable
rest:
  ret void
}

; CHECK-LABEL: @trapped
; CHECK: br i1 %bad, label %stop, label %rest
define void @trapped(i1 %bad) {
  br i1 %bad, label %stop, label %rest
stop:
  call void @llvm.trap()
  unreachable
rest:
  ret void
}
