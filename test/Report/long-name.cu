// A source whose name is nearly as long as a file's can be still gets its log.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "import shutil; shutil.copy(r'%s', 'x' * 240 + '.cu')"
// RUN: %cuda -mllvm -gpubounds-log=logs -fplugin=%plugin --cuda-device-only -S x*.cu -o a.ptx
// RUN: %gpubounds report logs | FileCheck %s
// CHECK: accesses in 1 kernel: 0 proved, 1 proved-at-launch

__global__ void put(int *Y) { Y[threadIdx.x] = 1; }
