# The library that is preloaded into the program.
kymo_sources(runtime_sources runtime channel unwind)
add_library(kymo-runtime SHARED ${runtime_sources} ${runtime_language_sources})
# It runs inside programs that have no sanitizer, and defines functions that fortifying renames.
target_compile_options(kymo-runtime PRIVATE -O2 -fno-sanitize=all -U_FORTIFY_SOURCE
                       -ftls-model=initial-exec -fasynchronous-unwind-tables -ffunction-sections)
# Its signal handlers may not read the thread register, and move their own frames.
target_compile_options(kymo-runtime PRIVATE -fno-stack-protector)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(kymo-runtime PRIVATE -fcf-protection=none)
endif()
target_compile_definitions(kymo-runtime PRIVATE KYMO_RUNTIME)
# The core's versions come first.
file(GLOB source_versions CONFIGURE_DEPENDS src/runtime/*/versions.map)
set(runtime_versions ${PROJECT_SOURCE_DIR}/src/runtime/versions.map ${source_versions})
set_target_properties(kymo-runtime PROPERTIES LINK_DEPENDS "${runtime_versions}")
list(TRANSFORM runtime_versions PREPEND -Wl,--version-script=)
# Lazy binding would run the loader in signal handlers, and on small stacks.
target_link_options(kymo-runtime PRIVATE -fno-sanitize=all
                    -Wl,-z,now,-z,relro,-z,defs,-z,nodelete,-z,initfirst,-z,separate-code
                    -Wl,--gc-sections ${runtime_versions})
add_dependencies(kymo kymo-runtime)
install(TARGETS kymo-runtime LIBRARY DESTINATION lib)
