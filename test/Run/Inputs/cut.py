"""Has each library cut two tensors from a made-up buffer."""

import ctypes
import sys

for path in sys.argv[1:]:
    starts = (ctypes.c_void_p * 2)()
    ctypes.CDLL(path).cut(ctypes.c_void_p(4096), (ctypes.c_char_p * 2)(b"a", b"b"), starts, 2)
    print(list(starts))
