cmake_minimum_required(VERSION 3.22)
project(kymo VERSION 0.1.0 LANGUAGES C)

option(KYMO_WERROR "Treat warnings as errors" OFF)
option(KYMO_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(KYMO_FUZZ "Build the fuzzers, with clang" OFF)
set(KYMO_LLVM AUTO CACHE STRING "Build kymo cc for clang, which needs LLVM's headers: AUTO, ON or OFF")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_compile_definitions(_GNU_SOURCE KYMO_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wstrict-prototypes
                    -Wmissing-prototypes -Wno-missing-field-initializers)
add_link_options(-Wl,--as-needed)
if(KYMO_WERROR)
  add_compile_options(-Werror)
endif()
if(KYMO_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(KYMO_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
include_directories(src)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.68)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(LZMA REQUIRED IMPORTED_TARGET liblzma)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
find_library(IBERTY iberty REQUIRED)
# Only their headers are needed: xxHash is all there, and the others are loaded when first used.
pkg_check_modules(XXHASH REQUIRED libxxhash)
pkg_check_modules(SQLITE REQUIRED sqlite3>=3.38)
pkg_check_modules(CAPSTONE REQUIRED capstone>=4)
include_directories(SYSTEM ${XXHASH_INCLUDE_DIRS} ${SQLITE_INCLUDE_DIRS} ${CAPSTONE_INCLUDE_DIRS})

# Sets `result` to the C files under some folders of src, less those of another architecture.
function(kymo_sources result)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.c")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set(others x86_64 aarch64)
  list(REMOVE_ITEM others ${CMAKE_SYSTEM_PROCESSOR})
  foreach(other ${others})
    list(FILTER sources EXCLUDE REGEX "_${other}\\.c$")
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# One library for each top folder. The arguments after the folder are what it links to.
function(kymo_layer folder)
  kymo_sources(sources ${folder})
  add_library(kymo_${folder} STATIC ${sources})
  target_link_libraries(kymo_${folder} PUBLIC ${ARGN})
endfunction()

kymo_layer(util PkgConfig::GLIB m ${CMAKE_DL_LIBS})
kymo_layer(unwind)
kymo_layer(channel)
kymo_layer(tables kymo_util)
kymo_layer(format kymo_tables PkgConfig::ZSTD PkgConfig::DEFLATE)
kymo_layer(files kymo_format)
kymo_layer(symbols kymo_util PkgConfig::ELFUTILS PkgConfig::ZLIB PkgConfig::DEFLATE
           PkgConfig::ZSTD PkgConfig::LZMA ${IBERTY})
kymo_layer(perf kymo_util)
kymo_layer(stacks kymo_perf kymo_unwind kymo_symbols kymo_format Threads::Threads)
kymo_layer(record kymo_stacks kymo_channel kymo_files)
kymo_layer(import kymo_stacks)
kymo_layer(query kymo_format)
kymo_layer(analysis kymo_query)
kymo_layer(views kymo_analysis kymo_symbols)
kymo_layer(export kymo_views kymo_files)
kymo_layer(ui kymo_views PkgConfig::JANSSON PkgConfig::NCURSES)
kymo_layer(page kymo_ui PkgConfig::DEFLATE)
target_compile_definitions(kymo_ui PRIVATE NCURSES_WIDECHAR=1)

# A language has a part for the runtime, a part for the recorder, and what the two share.
kymo_sources(recorder_language_sources languages)
set(runtime_language_sources ${recorder_language_sources})
list(FILTER recorder_language_sources EXCLUDE REGEX "/src/languages/[^/]+/runtime/")
list(FILTER runtime_language_sources EXCLUDE REGEX "/src/languages/[^/]+/record/")
target_sources(kymo_record PRIVATE ${recorder_language_sources})

# The names of the system calls, from the kernel's headers.
execute_process(COMMAND ${CMAKE_C_COMPILER} -dM -E -include asm/unistd.h -x c /dev/null
                OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "define __NR_[a-z0-9_]+ " calls "${macros}")
list(FILTER calls EXCLUDE REGEX "__NR_(syscalls|arch_specific_syscall) ")
list(TRANSFORM calls REPLACE "define __NR_(.+) " "[__NR_\\1] = \"[syscall \\1]\",\n")
list(JOIN calls "" calls)
file(CONFIGURE OUTPUT generated/system_call_names.inc CONTENT "${calls}")
target_include_directories(kymo_record PRIVATE ${CMAKE_BINARY_DIR}/generated)

# Heap tracing sends millions of rows a second through its loops, which -O2 does not vectorize.
set_source_files_properties(src/format/column_codec.c PROPERTIES COMPILE_OPTIONS -O3)

# The reader that `kymo schema --python` prints is built into kymo.
set(python_reader ${PROJECT_SOURCE_DIR}/src/export/python_reader.py)
set_source_files_properties(src/export/python_module.c PROPERTIES OBJECT_DEPENDS ${python_reader}
                            COMPILE_DEFINITIONS PYTHON_READER_PATH="${python_reader}")

kymo_sources(cli_sources cli)
add_executable(kymo ${cli_sources})
target_link_libraries(kymo PRIVATE kymo_record kymo_import kymo_export kymo_page)
install(TARGETS kymo)

file(GLOB_RECURSE layered_files CONFIGURE_DEPENDS src/*.c src/*.h)
add_custom_command(
  OUTPUT arrows.checked
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}/src
          -P ${PROJECT_SOURCE_DIR}/cmake/arrows.cmake
  COMMAND ${CMAKE_COMMAND} -E touch arrows.checked
  DEPENDS cmake/arrows.cmake ${layered_files})
add_custom_target(arrows ALL DEPENDS arrows.checked)

include(cmake/runtime.cmake)
include(cmake/user_library.cmake)
include(cmake/pgo.cmake)
include(cmake/page.cmake)
include(cmake/package.cmake)

# Tests and benchmarks are built on request, and only where their libraries are installed.
add_subdirectory(tests/unit EXCLUDE_FROM_ALL)
add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
add_subdirectory(tests/scenarios EXCLUDE_FROM_ALL)
add_subdirectory(bench EXCLUDE_FROM_ALL)
