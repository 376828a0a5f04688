; RUN: %opt -passes=gpubounds,gpubounds-finish -S %s | FileCheck %s

; The back end will fuse the original's first product, and so the variant does.
; CHECK-LABEL: define ptx_kernel void @sums(
; CHECK: %sum = fadd contract float %ab, %cd
; CHECK-LABEL: define {{.*}} @__gpubounds_full_{{[0-9]+}}_sums(
; CHECK: call {{.*}} @llvm.fma.f32(float %1, float %2,
define ptx_kernel void @sums(ptr %y, float %a, float %b, float %c, float %d) !dbg !3 {
  %ab = fmul contract float %a, %b, !dbg !DILocation(line: 2, column: 3, scope: !3)
  %cd = fmul contract float %c, %d, !dbg !DILocation(line: 2, column: 11, scope: !3)
  %sum = fadd contract float %ab, %cd, !dbg !DILocation(line: 2, column: 7, scope: !3)
  store float %sum, ptr %y
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: NoDebug)
!1 = !DIFile(filename: "sums.cu", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "sums", file: !1, line: 1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
