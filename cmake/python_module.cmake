# The reader that `kymo schema --python` prints is built into kymo.
set(python_reader ${PROJECT_SOURCE_DIR}/src/export/python_reader.py)
set_source_files_properties(src/export/python_module.c PROPERTIES OBJECT_DEPENDS ${python_reader}
                            COMPILE_DEFINITIONS PYTHON_READER_PATH="${python_reader}")
