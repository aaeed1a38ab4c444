# What is installed besides programs and libraries, and the packages that hold it all.
install(DIRECTORY docs examples DESTINATION share/doc/kymo)
install(FILES README.md LICENSE DESTINATION share/doc/kymo)

# kymo writes these from its own tables, so a cross build has none.
if(NOT CMAKE_CROSSCOMPILING)
  set(share ${CMAKE_BINARY_DIR}/to_install/share)
  install(CODE "
    foreach(place bash:bash-completion/completions/kymo zsh:zsh/vendor-completions/_kymo
                  fish:fish/vendor_completions.d/kymo.fish)
      string(REPLACE : \";\" place \${place})
      list(POP_FRONT place shell)
      get_filename_component(folder \"${share}/\${place}\" DIRECTORY)
      file(MAKE_DIRECTORY \"\${folder}\")
      execute_process(COMMAND \"$<TARGET_FILE:kymo>\" completion \${shell}
                      OUTPUT_FILE \"${share}/\${place}\" COMMAND_ERROR_IS_FATAL ANY)
    endforeach()
    execute_process(COMMAND \"$<TARGET_FILE:kymo>\" man -o \"${share}/man/man1\"
                    COMMAND_ERROR_IS_FATAL ANY)")
  install(DIRECTORY ${share} DESTINATION .)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${CMAKE_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME kymo-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The kymo authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Profiler of CPU time, waiting, heap, locks and I/O")
set(CPACK_PACKAGE_DESCRIPTION "Records a program, with no rebuild, on one clock in one file.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# These are loaded when they are first used, so no linker sees them.
string(REGEX MATCH "^[0-9]+" capstone_major ${CAPSTONE_VERSION})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libsqlite3-0, libcapstone${capstone_major}, libpfm4")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libdebuginfod1)
include(CPack)
