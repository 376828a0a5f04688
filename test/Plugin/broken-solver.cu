// Without a solver the checks stay, there is one message, and the build goes on.
// RUN: split-file %s %t && chmod +x %t/hangs %t/dies %t/babbles
// DEFINE: %{solver} =
// DEFINE: %{timeout} = 300
// DEFINE: %{check} = %remarks -Werror %t/kernels.cu -mllvm -gpubounds-solver=%t/%{solver} \
// DEFINE:   -mllvm -gpubounds-solver-timeout=%{timeout} 2> %t/err && \
// DEFINE:   FileCheck %s -DSOLVER=%{solver} --implicit-check-not=warning: < %t/err

// RUN: %remarks %t/kernels.cu 2>&1 | FileCheck %s --check-prefix=WORKS
// WORKS-COUNT-2: remark: gpubounds: proved: write

// REDEFINE: %{solver} = missing
// RUN: %{check}
// REDEFINE: %{solver} = hangs
// RUN: %{check}
// REDEFINE: %{solver} = dies
// RUN: %{check}
// A slow start must not pass for a hang.
// REDEFINE: %{timeout} = 20000
// REDEFINE: %{solver} = babbles
// RUN: %{check}
// CHECK-COUNT-2: remark: gpubounds: checked: write
// CHECK: gpubounds: warning: {{.*}}/[[SOLVER]] {{.*}}checked on the GPU

//--- kernels.cu
__device__ int A[1024];
__global__ void first() { A[threadIdx.x] = 1; }
__global__ void second() { A[threadIdx.x / 2] = 1; }

//--- hangs
#!/bin/sh
exec sleep 60

//--- dies
#!/bin/sh
exit 1

//--- babbles
#!/usr/bin/env python3
import os

while request := os.read(0, 1 << 20):
    os.write(1, b"rubbish\0" * request.count(0))
