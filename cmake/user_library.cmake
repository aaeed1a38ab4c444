# kymo.h, libkymo, and the collector that writes the file for KYMO_OUTPUT.
foreach(user kymo-runtime kymo_record)
  target_include_directories(${user} PRIVATE include)
endforeach()

add_executable(kymo-collector src/collector/collector.c src/collector/spool.c)
target_link_libraries(kymo-collector PRIVATE kymo_record)
set_target_properties(kymo-collector PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

function(kymo_library target type folder)
  add_library(${target} ${type} src/library/library.c src/channel/beacon.c)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  # It is linked into programs that have no sanitizer.
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME kymo ARCHIVE_OUTPUT_DIRECTORY ${folder})
  add_dependencies(${target} kymo-runtime kymo-collector)
endfunction()

kymo_library(libkymo SHARED lib)
set_target_properties(libkymo PROPERTIES SOVERSION 1)
target_link_options(libkymo PRIVATE -fno-sanitize=all -Wl,-z,now,-z,defs,-z,nodelete
                    -Wl,--version-script=${PROJECT_SOURCE_DIR}/src/library/libkymo.map)

# An archive and a .pc file say where the rest is, so there is one of each for use in place, and one
# to install.
function(kymo_placed_files target folder runtime_folder pc_include_folder pc_library_folder)
  kymo_library(${target} STATIC ${folder})
  target_compile_definitions(${target} PRIVATE KYMO_LIBRARY_FOLDER="${runtime_folder}")
  configure_file(src/library/kymo.pc.in ${folder}/pkgconfig/kymo.pc @ONLY)
endfunction()

kymo_placed_files(libkymo_in_place lib ${CMAKE_BINARY_DIR}/lib ${PROJECT_SOURCE_DIR}/include
                  ${CMAKE_BINARY_DIR}/lib)
kymo_placed_files(libkymo_installed to_install ${CMAKE_INSTALL_PREFIX}/lib
                  "\${pcfiledir}/../../include" "\${pcfiledir}/..")

set_target_properties(libkymo PROPERTIES EXPORT_NAME kymo)
set_target_properties(libkymo_installed PROPERTIES EXPORT_NAME static)
target_link_options(libkymo_installed INTERFACE $<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/lib>)
install(TARGETS libkymo libkymo_installed EXPORT kymo DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS kymo-collector DESTINATION lib)
install(DIRECTORY include/ DESTINATION include)
install(FILES ${CMAKE_BINARY_DIR}/to_install/pkgconfig/kymo.pc DESTINATION lib/pkgconfig)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(to_install/kymo-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT kymo FILE kymo-config.cmake NAMESPACE kymo:: DESTINATION lib/cmake/kymo)
install(FILES ${CMAKE_BINARY_DIR}/to_install/kymo-config-version.cmake DESTINATION lib/cmake/kymo)
