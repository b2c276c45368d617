headroom_test_folder(traces_tests headroom_end_to_end headroom_replay)

# Built only when asked for. Clang compiles what a trace's bytes steer, and the rest is the ordinary build's.
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
foreach(name tests/traces/fuzz/readers traces/log/event_codec traces/formats/blocks traces/formats/checker
             traces/formats/native_reader traces/formats/raw_log_file traces/formats/raw_logs
             traces/formats/simgrid_actions traces/formats/simgrid_text sim/replay/fit sim/replay/interleaving
             sim/core/run_state sim/core/messaging sim/core/collectives sim/core/constructors)
  string(MAKE_C_IDENTIFIER ${name} object)
  add_custom_command(OUTPUT ${object}.o DEPFILE ${object}.d DEPENDS headroom_calls_header
                     COMMAND clang++ -std=c++20 -O1 -gline-tables-only ${sanitizers} -I${PROJECT_SOURCE_DIR}
                             -I${PROJECT_BINARY_DIR}/generated -MD -MF ${object}.d -o ${object}.o
                             -c ${PROJECT_SOURCE_DIR}/${name}.cpp)
  list(APPEND objects ${object}.o)
endforeach()
foreach(library replay formats traces core models)
  list(APPEND libraries $<TARGET_FILE:headroom_${library}>)
endforeach()
add_custom_target(fuzz-readers DEPENDS ${objects} headroom_replay headroom_models
                  COMMAND clang++ ${sanitizers} ${objects} ${libraries} -lfmt -ldw -lelf -lzstd -lopen-trace-format2
                          -o ${PROJECT_BINARY_DIR}/bin/fuzz-readers)
