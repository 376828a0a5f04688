gpubounds_library(GpuboundsContract Descriptor.cpp Encoding.cpp Expr.cpp Wording.cpp)
