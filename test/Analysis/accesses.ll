; RUN: %opt -passes='print<gpubounds-accesses>' -disable-output %s 2>&1 | FileCheck %s

@tile = internal addrspace(3) global [32 x float] undef
@dynamic = external addrspace(3) global [0 x i8]
@keys = private constant [37 x i8] c"gpubounds.member:0,16,4,Packet::keys\00"

; CHECK-LABEL: kernel objects:
; CHECK-NEXT: object x: device memory
; CHECK-NEXT: object tile: shared memory, 128 bytes
; CHECK-NEXT: object dynamic: dynamic shared memory
; CHECK-NEXT: object the buffer that x leads to: device memory
; CHECK-NEXT: object y: device memory
; CHECK-NEXT: read of 8 bytes in x, at %x, aligned to 8
; CHECK-NEXT: write of 4 bytes in tile, at %in_tile, aligned to 4
; CHECK-NEXT: write of 1 byte in dynamic, at @dynamic
; CHECK-NEXT: atomic update of 4 bytes in the buffer that x leads to, at %loaded
; CHECK-NEXT: write in y or x, at %either, aligned to 1, of %n bytes
define ptx_kernel void @objects(ptr %x, ptr %y, i64 %n, i1 %first) {
  %loaded = load ptr, ptr %x
  %in_tile = getelementptr float, ptr addrspace(3) @tile, i64 %n
  store float 0.0, ptr addrspace(3) %in_tile
  store i8 0, ptr addrspace(3) @dynamic
  %old = atomicrmw add ptr %loaded, i32 1 monotonic
  %either = select i1 %first, ptr %x, ptr %y
  call void @llvm.memset(ptr %either, i8 0, i64 %n, i1 false)
  ret void
}

; CHECK-LABEL: kernel member:
; CHECK: write of 4 bytes in p, at %at, aligned to 4, within Packet::keys of 16 bytes
define ptx_kernel void @member(ptr %p, i64 %i) {
  %array = call ptr @llvm.ptr.annotation(ptr %p, ptr @keys, ptr null, i32 0, ptr null)
  %at = getelementptr [4 x i32], ptr %array, i64 0, i64 %i
  store i32 0, ptr %at
  ret void
}

; A mask is a predicate, and leaves the length as it is.
; CHECK-LABEL: kernel masks:
; CHECK: read of 4 bytes in x, at %x, aligned to 4, if %mask
; CHECK-NEXT: read of 16 bytes in x, at %x, aligned to 16, if %mask
; CHECK-NEXT: write of 16 bytes in tile, at @tile, aligned to 16{{$}}
define ptx_kernel void @masks(ptr addrspace(1) %x, i1 %mask) {
  %value = call i32 asm sideeffect "@$2 ld.global.b32 { $0 }, [ $1 + 0 ];", "=r,l,b"(ptr addrspace(1) %x, i1 %mask)
  %size = select i1 %mask, i32 16, i32 0
  call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "l,l,r"(ptr addrspace(3) @tile, ptr addrspace(1) %x, i32 %size)
  ret void
}

; What may touch memory is never left off the list.
; CHECK-LABEL: kernel unknown:
; CHECK-NEXT: call, unchecked: the extent of this builtin is not known
define ptx_kernel void @unknown(ptr %x, <2 x i1> %mask, i32 %n) {
  call void @llvm.vp.store(<2 x i32> zeroinitializer, ptr %x, <2 x i1> %mask, i32 %n)
  call void @llvm.prefetch(ptr %x, i32 0, i32 0, i32 1)
  ret void
}

; CHECK-LABEL: kernel polls:
; CHECK: its blocks may wait for each other
define ptx_kernel void @polls(ptr %flag) {
  br label %again
again:
  %seen = load volatile i32, ptr %flag
  %waits = icmp eq i32 %seen, 0
  br i1 %waits, label %again, label %done
done:
  ret void
}
