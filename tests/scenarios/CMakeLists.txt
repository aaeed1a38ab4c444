# Prepares the programs of a sanitized build for the scenarios.
if(KYMO_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  foreach(program kymo kymo-collector kymo-count-writer)
    target_sources(${program} PRIVATE sanitizer_options.c)
    # As shared libraries, UBSan ignores log_path and ASan refuses to start under LD_PRELOAD.
    target_link_options(${program} PRIVATE -static-libasan -static-libubsan)
  endforeach()
endif()
