# A slice of agreement.py, long enough to execute every call that can wait.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

add_executable(waiting-calls waiting_calls.cpp)
set_target_properties(waiting-calls PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(waiting-calls PRIVATE headroom_calls)

set(executed ${CMAKE_CURRENT_BINARY_DIR}/executed.txt)
add_test(NAME Agreement.RunSurveyAndReplayAgree
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/agreement.py --build ${PROJECT_BINARY_DIR} --jobs 1
                 --programs 100 --strict --executed ${executed})
add_test(NAME Agreement.EveryWaitingCallIsExecuted
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/coverage.py $<TARGET_FILE:waiting-calls>
                 ${executed})
set_tests_properties(Agreement.RunSurveyAndReplayAgree PROPERTIES FIXTURES_SETUP executed_calls TIMEOUT 600)
set_tests_properties(Agreement.EveryWaitingCallIsExecuted PROPERTIES FIXTURES_REQUIRED executed_calls)
