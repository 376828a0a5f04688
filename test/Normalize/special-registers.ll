; RUN: %opt -passes=gpubounds-special-registers -S %s | FileCheck %s

; CHECK: call {{.*}}i32 @llvm.nvvm.read.ptx.sreg.laneid()
; CHECK-NEXT: asm sideeffect "mov.u32 $0, %clock;"
define i32 @lane() {
  %lane = call i32 asm "mov.u32 $0, %laneid;", "=r"()
  %time = call i32 asm sideeffect "mov.u32 $0, %clock;", "=r"()
  %sum = add i32 %lane, %time
  ret i32 %sum
}
