#include "python.hpp"

#include <dlfcn.h>

namespace headroom::recorder {
namespace {

constexpr int kMostFrames = 32;

/// The interpreter's functions, as of Python 3.9. The recorder builds without its headers.
struct Python {
  template <class Function> Function* find(const char* name) {
    void* function = dlsym(RTLD_DEFAULT, name);
    is_present = is_present && function != nullptr;
    return reinterpret_cast<Function*>(function);
  }

  bool is_present = true;
  int (*is_initialized)() = find<int()>("Py_IsInitialized");
  void* (*thread_state)() = find<void*()>("PyGILState_GetThisThreadState");
  int (*lock)() = find<int()>("PyGILState_Ensure");
  void (*unlock)(int) = find<void(int)>("PyGILState_Release");
  void (*fetch_error)(void**, void**, void**) = find<void(void**, void**, void**)>("PyErr_Fetch");
  void (*restore_error)(void*, void*, void*) = find<void(void*, void*, void*)>("PyErr_Restore");
  void* (*frame_of)(void*) = find<void*(void*)>("PyThreadState_GetFrame");
  void* (*caller_of)(void*) = find<void*(void*)>("PyFrame_GetBack");
  void* (*code_of)(void*) = find<void*(void*)>("PyFrame_GetCode");
  int (*line_of)(void*) = find<int(void*)>("PyFrame_GetLineNumber");
  void* (*attribute)(void*, const char*) = find<void*(void*, const char*)>("PyObject_GetAttrString");
  const char* (*utf8)(void*) = find<const char*(void*)>("PyUnicode_AsUTF8");
  void (*release)(void*) = find<void(void*)>("Py_DecRef");

  void write_attribute(void* object, const char* name, trace::Output& output) const {
    void* value = attribute(object, name);
    const char* text = value != nullptr ? utf8(value) : nullptr;
    output.text(text != nullptr ? text : "");
    release(value);
  }
};

} // namespace

void write_python_frames(trace::Output& output) {
  static const Python python;
  if (!python.is_present || python.is_initialized() == 0 || python.thread_state() == nullptr) return;
  const int state = python.lock();
  void* type = nullptr;
  void* value = nullptr;
  void* traceback = nullptr;
  python.fetch_error(&type, &value, &traceback);
  void* frame = python.frame_of(python.thread_state());
  for (int depth = 0; frame != nullptr && depth < kMostFrames; ++depth) {
    void* code = python.code_of(frame);
    python.write_attribute(code, "co_filename", output);
    output.integer(python.line_of(frame));
    python.write_attribute(code, "co_name", output);
    python.release(code);
    void* caller = python.caller_of(frame);
    python.release(frame);
    frame = caller;
  }
  python.release(frame);
  python.restore_error(type, value, traceback);
  python.unlock(state);
}

} // namespace headroom::recorder
