add_library(headroom_api INTERFACE)
target_include_directories(headroom_api INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
