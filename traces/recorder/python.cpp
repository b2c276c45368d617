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
  int (*add_audit_hook)(int (*)(const char*, void*, void*),
                        void*) = find<int(int (*)(const char*, void*, void*), void*)>("PySys_AddAuditHook");
  void* (*tuple_item)(void*, long) = find<void*(void*, long)>("PyTuple_GetItem");
  void* (*as_text)(void*) = find<void*(void*)>("PyObject_Str");
  long (*as_integer)(void*) = find<long(void*)>("PyLong_AsLong");
  void* none = find<void>("_Py_NoneStruct");

  /// These two release the value.
  [[nodiscard]] std::string text_of(void* value) const {
    const char* text = value != nullptr ? utf8(value) : nullptr;
    std::string copy = text != nullptr ? text : "";
    release(value);
    return copy;
  }
  [[nodiscard]] void* take_attribute(void* value, const char* name) const {
    void* found = value != nullptr ? attribute(value, name) : nullptr;
    release(value);
    return found;
  }

  void write_attribute(void* object, const char* name, trace::Output& output) const {
    output.text(text_of(attribute(object, name)));
  }
};

const Python& interpreter() {
  static const Python python;
  return python;
}

/// The arguments of the event are the hook, and the exception's type, value and traceback.
int on_audit_event(const char* event, void* arguments, void* on_overflow) {
  const Python& python = interpreter();
  if (std::string_view(event) != "sys.excepthook" ||
      python.text_of(python.attribute(python.tuple_item(arguments, 1), "__name__")) != "OverflowError")
    return 0;
  BindingOverflow overflow{"", python.text_of(python.as_text(python.tuple_item(arguments, 2))), ""};
  // The exception keeps each entry of its traceback alive.
  for (void* entry = python.tuple_item(arguments, 3); entry != nullptr && entry != python.none;) {
    void* code = python.take_attribute(python.attribute(entry, "tb_frame"), "f_code");
    const std::string function = python.text_of(python.attribute(code, "co_name"));
    const std::string file = python.text_of(python.take_attribute(code, "co_filename"));
    if (function.starts_with("mpi4py.MPI.")) {
      overflow.call = "MPI_" + function.substr(function.rfind('.') + 1);
      overflow.call[4] = static_cast<char>(std::toupper(overflow.call[4]));
      reinterpret_cast<void (*)(const BindingOverflow&)>(on_overflow)(overflow);
      break;
    }
    trace::Output frame;
    frame.text(file);
    void* line = python.attribute(entry, "tb_lineno");
    frame.integer(python.as_integer(line));
    python.release(line);
    frame.text(function);
    overflow.frames.insert(0, frame.bytes);
    python.release(entry = python.attribute(entry, "tb_next"));
  }
  return 0;
}

} // namespace

void watch_python_overflows(void (*on_overflow)(const BindingOverflow&)) {
  const Python& python = interpreter();
  if (!python.is_present || python.is_initialized() == 0 || python.thread_state() == nullptr) return;
  const int state = python.lock();
  python.add_audit_hook(on_audit_event, reinterpret_cast<void*>(on_overflow));
  python.unlock(state);
}

void write_python_frames(trace::Output& output) {
  const Python& python = interpreter();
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
