# kymo.h, libkymo, and the collector that writes the file for KYMO_OUTPUT.
foreach(user kymo-runtime kymo_record)
  target_include_directories(${user} PRIVATE include)
endforeach()

add_executable(kymo-collector src/collector/collector.c src/collector/spool.c)
target_link_libraries(kymo-collector PRIVATE kymo_record)
set_target_properties(kymo-collector PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

function(kymo_library target type folder)
  add_library(${target} ${type} src/library/library.c src/channel/beacon.c)
  target_include_directories(${target} PUBLIC include)
  # It is linked into programs that have no sanitizer.
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME kymo ARCHIVE_OUTPUT_DIRECTORY ${folder})
  add_dependencies(${target} kymo-runtime kymo-collector)
endfunction()

kymo_library(libkymo SHARED lib)
set_target_properties(libkymo PROPERTIES SOVERSION 1)
target_link_options(libkymo PRIVATE -fno-sanitize=all -Wl,-z,now,-z,defs,-z,nodelete
                    -Wl,--version-script=${PROJECT_SOURCE_DIR}/src/library/libkymo.map)

# An archive and a .pc file hold absolute paths, so there is one of each for use in place, and
# one to install.
function(kymo_placed_files target folder pc_include_folder pc_library_folder)
  kymo_library(${target} STATIC ${folder})
  target_compile_definitions(${target} PRIVATE KYMO_LIBRARY_FOLDER="${pc_library_folder}")
  configure_file(src/library/kymo.pc.in ${folder}/pkgconfig/kymo.pc @ONLY)
endfunction()

kymo_placed_files(libkymo_in_place lib ${PROJECT_SOURCE_DIR}/include ${CMAKE_BINARY_DIR}/lib)
kymo_placed_files(libkymo_installed to_install ${CMAKE_INSTALL_PREFIX}/include
                  ${CMAKE_INSTALL_PREFIX}/lib)

install(TARGETS libkymo libkymo_installed kymo-collector DESTINATION lib)
install(FILES ${CMAKE_BINARY_DIR}/to_install/pkgconfig/kymo.pc DESTINATION lib/pkgconfig)
install(DIRECTORY include/ DESTINATION include)
