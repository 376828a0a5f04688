gpubounds_library(GpuboundsSupport
  Channel.cpp DiskCache.cpp Expr.cpp Logic.cpp PlainText.cpp Texts.cpp)
