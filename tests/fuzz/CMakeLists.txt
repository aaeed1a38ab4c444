# With KYMO_FUZZ each target is a fuzzer; otherwise it replays the files that it is given.
add_custom_target(fuzzers)
file(GLOB targets CONFIGURE_DEPENDS *.c)
list(FILTER targets EXCLUDE REGEX replay.c$)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source} $<$<NOT:$<BOOL:${KYMO_FUZZ}>>:replay.c>)
  target_compile_definitions(fuzz_${name} PRIVATE RECORDINGS="${PROJECT_SOURCE_DIR}/tests/recordings")
  target_link_libraries(fuzz_${name} PRIVATE kymo_record kymo_import kymo_export kymo_ui)
  target_link_options(fuzz_${name} PRIVATE $<$<BOOL:${KYMO_FUZZ}>:-fsanitize=fuzzer>)
  # One folder down, as kymo is, from where it finds the runtime.
  set_target_properties(fuzz_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/fuzzers)
  add_dependencies(fuzz_${name} kymo-runtime)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
