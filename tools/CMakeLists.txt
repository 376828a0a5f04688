add_subdirectory(gpubounds)
add_subdirectory(gpubounds-nvrtc)
add_subdirectory(gpubounds-solver)

configure_file(lit/lit.cfg.py ${PROJECT_BINARY_DIR}/share/gpubounds/lit.cfg.py COPYONLY)
install(FILES lit/lit.cfg.py DESTINATION share/gpubounds)
