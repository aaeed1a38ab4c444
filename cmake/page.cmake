# The web page. esbuild, a program that needs no Node, bundles web/src, and kymo embeds the bundles.
find_program(ESBUILD esbuild REQUIRED)
set(web_folder ${CMAKE_BINARY_DIR}/web)
set(web_bundles ${web_folder}/main.js ${web_folder}/main.css)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/src/*)
add_custom_command(
  OUTPUT ${web_bundles}
  COMMAND ${ESBUILD} ${PROJECT_SOURCE_DIR}/web/src/main.ts --bundle --minify --target=es2022
          --outdir=${web_folder} --log-level=warning
  DEPENDS ${web_sources})

set_source_files_properties(src/page/page.c PROPERTIES OBJECT_DEPENDS "${web_bundles}"
                            COMPILE_DEFINITIONS KYMO_WEB_FOLDER="${web_folder}")
