# The library that is preloaded into the program.
kymo_sources(runtime_sources runtime)
kymo_sources(channel_sources channel)
kymo_sources(unwind_sources unwind)
add_library(kymo-runtime SHARED ${runtime_sources} ${channel_sources} ${unwind_sources})
# It runs inside programs that have no sanitizer, and defines functions that fortifying renames.
target_compile_options(kymo-runtime PRIVATE -O2 -fno-sanitize=all -U_FORTIFY_SOURCE
                       -ftls-model=initial-exec -fasynchronous-unwind-tables -ffunction-sections)
# Lazy binding would run the loader in signal handlers, and on small stacks.
target_link_options(kymo-runtime PRIVATE -fno-sanitize=all
                    -Wl,-z,now,-z,defs,-z,nodelete,-z,separate-code,--gc-sections)
add_dependencies(kymo kymo-runtime)
install(TARGETS kymo-runtime LIBRARY DESTINATION lib)
