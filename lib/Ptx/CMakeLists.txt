gpubounds_library(GpuboundsPtxSyntax Lexer.cpp Parser.cpp Syntax.cpp USES gpubounds_llvm_headers)
