gpubounds_library(GpuboundsContract Descriptor.cpp Encoding.cpp Expr.cpp Logic.cpp Tally.cpp Wording.cpp)
