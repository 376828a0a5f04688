# Writes the bytes of the file IN to OUT as a C++ initialiser list.
file(READ ${IN} hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
file(WRITE ${OUT} "${bytes}\n")
