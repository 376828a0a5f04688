gpubounds_library(GpuboundsContract Descriptor.cpp Encoding.cpp Expr.cpp Logic.cpp Wording.cpp)
