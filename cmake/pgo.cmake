# kymo cc, the library that it links into programs, and the writer that those run as they end.
kymo_sources(harvest_sources pgo/area pgo/plan pgo/harvest)
target_sources(kymo_record PRIVATE ${harvest_sources})

kymo_sources(driver_sources pgo/driver pgo/gcc)
add_library(kymo_cc STATIC src/pgo/cc.c ${driver_sources})
target_link_libraries(kymo_cc PUBLIC kymo_query kymo_record)
target_link_libraries(kymo PRIVATE kymo_cc)

# libLLVM is that of the user's clang, loaded when it is needed, so only headers are needed here.
if(KYMO_LLVM)
  file(GLOB llvm_folders /usr/lib/llvm-*/include)
  find_path(LLVM_C_INCLUDE llvm-c/Transforms/PassBuilder.h PATHS ${llvm_folders})
endif()
if(KYMO_LLVM AND LLVM_C_INCLUDE)
  kymo_sources(clang_sources pgo/clang)
  target_sources(kymo_cc PRIVATE ${clang_sources})
  target_include_directories(kymo_cc SYSTEM PRIVATE ${LLVM_C_INCLUDE})
  set_source_files_properties(src/pgo/cc.c PROPERTIES COMPILE_DEFINITIONS KYMO_HAS_LLVM)
elseif(KYMO_LLVM AND NOT KYMO_LLVM STREQUAL "AUTO")
  message(FATAL_ERROR "LLVM's headers are missing; install llvm-dev, or set KYMO_LLVM to OFF")
else()
  message(STATUS "Building without LLVM's headers: kymo cc will work with gcc, but not with clang")
endif()

add_executable(kymo-count-writer src/pgo/writer/count_writer.c)
target_link_libraries(kymo-count-writer PRIVATE kymo_record)
set_target_properties(kymo-count-writer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

# It has no sanitizer, like the program, and all of its names begin with kymo.
kymo_sources(counting_sources pgo/counting)
add_library(kymo-counting STATIC ${counting_sources} src/pgo/area/count_area.c src/channel/beacon.c)
target_compile_options(kymo-counting PRIVATE -O2 -fno-sanitize=all -fno-lto)
target_compile_definitions(kymo-counting PRIVATE beacon_attach=kymo_counting_attach_beacon
                           beacon_create=kymo_counting_create_beacon
                           beacon_find=kymo_counting_find_beacon
                           beacon_users=kymo_counting_beacon_users
                           count_area_create=kymo_counting_create_area)
set_target_properties(kymo-counting PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

add_dependencies(kymo kymo-counting kymo-count-writer)
install(TARGETS kymo-counting kymo-count-writer DESTINATION lib)
