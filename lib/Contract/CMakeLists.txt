gpubounds_library(GpuboundsContract Descriptor.cpp Encoding.cpp Expr.cpp Logic.cpp PlainText.cpp Tally.cpp
  Wording.cpp)
