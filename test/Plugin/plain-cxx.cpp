// A file without CUDA gives the same object, byte for byte.
// DEFINE: %{level} =
// DEFINE: %{compare} = %clang %{level} -c %s -o %t.plain.o && \
// DEFINE:   %clang %{level} -fpass-plugin=%plugin -c %s -o %t.o && cmp %t.plain.o %t.o
// REDEFINE: %{level} = -O0
// RUN: %{compare}
// REDEFINE: %{level} = -O2 -g
// RUN: %{compare}
// REDEFINE: %{level} = -O2 -flto
// RUN: %{compare}

int Table[4];

template <class T> T at(const T *Values, int Index) { return Values[Index]; }

int lookUp(int Index) { return at(Table, Index); }
