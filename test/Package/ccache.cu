// ccache gives back a checked object, and not once the plugin has changed.
// REQUIRES: build-tree && ccache
// RUN: rm -rf %t && %cmake --install %prefix --prefix %t/tools
// DEFINE: %{cached} = env CCACHE_DIR=%t/cache CCACHE_STATSLOG=%t/log ccache
// DEFINE: %{compile} = %{cached} %t/tools/bin/gpubounds-clang++ -fplugin=%t/tools/lib/gpubounds.so \
// DEFINE:   -fpass-plugin=%t/tools/lib/gpubounds.so -x cuda -c %s
// RUN: %{compile} -o %t/first.o && mv %t/first.o %t/kept.o
// RUN: %{compile} -o %t/first.o && cmp %t/first.o %t/kept.o
// RUN: touch -d tomorrow %t/tools/lib/gpubounds.so && %{compile} -o %t/first.o
// RUN: grep -E '^(cache_miss|(direct|preprocessed)_cache_hit)' %t/log | FileCheck %s
// RUN: grep gpubounds_get_runtime %t/kept.o
// CHECK:      cache_miss
// CHECK-NEXT: cache_hit
// CHECK-NEXT: cache_miss

__global__ void fill(int *Y) { Y[threadIdx.x] = 1; }
