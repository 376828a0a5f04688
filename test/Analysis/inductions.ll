; RUN: %opt -passes='print<gpubounds-inductions>' -disable-output %s 2>&1 | FileCheck %s

; CHECK-LABEL: kernel forms:
; CHECK-NEXT: loop %test, while %up slt %n
; CHECK-NEXT: %up starts at 0, adds 1 * %threads{{$}}
; CHECK-NEXT: %down starts at %n, adds -1 * 2{{$}}
; CHECK-NEXT: %walks starts at %x, adds 4 * %n{{$}}
; CHECK-NEXT: %twice starts at 0, adds 1 * 1, adds 1 * %n{{$}}
; CHECK-NEXT: %narrow starts at 0, adds 1 * 3{{$}}
; CHECK-NEXT: %half starts at %n, halves
; CHECK-NEXT: %double starts at 1, doubles
; CHECK-NEXT: %sum starts at 0, adds 1 * %data (which varies)
; CHECK-NEXT: %flips is no induction
; CHECK-NEXT: %squeezed is no induction
define ptx_kernel void @forms(ptr %x, i32 %n) {
entry:
  br label %test
test:
  %up = phi i32 [ 0, %entry ], [ %up.next, %body ]
  %down = phi i32 [ %n, %entry ], [ %down.next, %body ]
  %walks = phi ptr [ %x, %entry ], [ %walks.next, %body ]
  %twice = phi i32 [ 0, %entry ], [ %twice.next, %body ]
  %narrow = phi i16 [ 0, %entry ], [ %narrow.next, %body ]
  %half = phi i32 [ %n, %entry ], [ %half.next, %body ]
  %double = phi i32 [ 1, %entry ], [ %double.next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %body ]
  %flips = phi i32 [ 0, %entry ], [ %flips.next, %body ]
  %squeezed = phi i32 [ 0, %entry ], [ %squeezed.next, %body ]
  %goes = icmp slt i32 %up, %n
  br i1 %goes, label %body, label %done
body:
  %threads = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %up.next = add i32 %threads, %up
  %down.next = sub i32 %down, 2
  %walks.next = getelementptr i32, ptr %walks, i32 %n
  %once = add i32 %twice, 1
  %twice.next = add i32 %once, %n
  %widened = sext i16 %narrow to i32
  %stepped = add i32 %widened, 3
  %narrow.next = trunc i32 %stepped to i16
  %half.next = lshr i32 %half, 1
  %double.next = mul i32 2, %double
  %data = load i32, ptr %walks
  %sum.next = add i32 %sum, %data
  %flips.next = sub i32 1, %flips
  ; This loses the high bits.
  %byte = trunc i32 %squeezed to i8
  %bigger = add i8 %byte, 1
  %squeezed.next = zext i8 %bigger to i32
  br label %test
done:
  ret void
}
