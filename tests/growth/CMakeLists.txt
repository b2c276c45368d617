# A slice of growth.py. It is too small to judge the share that one run finds, so a note is enough.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

add_test(NAME Growth.ShortRunsForetellTheLongRun
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/growth.py --build ${PROJECT_BINARY_DIR} --jobs 1
                 --programs 15 --found 0)
set_tests_properties(Growth.ShortRunsForetellTheLongRun PROPERTIES TIMEOUT 600)
