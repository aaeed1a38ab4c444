# Programs that ./dev bench runs.
add_custom_target(bench_programs)

function(kymo_bench_program name)
  add_executable(${name} programs/${name}.c)
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bench)
  add_dependencies(bench_programs ${name})
endfunction()

kymo_bench_program(peak_memory)
kymo_bench_program(many_samples kymo_format)
kymo_bench_program(fleet_recordings kymo_format)
kymo_bench_program(clock_gaps Threads::Threads)
kymo_bench_program(many_blocks)
kymo_bench_program(brief_calls)
kymo_bench_program(replay_rings kymo_record)
kymo_bench_program(lock_speed Threads::Threads)
kymo_bench_program(endless_work libkymo Threads::Threads)

pkg_check_modules(LIBUNWIND QUIET IMPORTED_TARGET libunwind)
if(LIBUNWIND_FOUND)
  kymo_bench_program(unwind_speed kymo_unwind PkgConfig::LIBUNWIND)
endif()
