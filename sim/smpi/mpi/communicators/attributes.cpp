#include "attributes.hpp"

#include "sim/smpi/runtime/process.hpp"
#include "sim/smpi/own_calls.hpp"

#include <algorithm>
#include <climits>

namespace headroom::smpi {
namespace {

template <class Native, class Copy, class Erase>
int create_keyval(Kind kind, Copy* copy, Erase* erase, int* keyval, void* state) {
  Keyval made{kind};
  if (reinterpret_cast<void*>(copy) == MPI_DUP_FN)
    made.copy = [](void*, int, void* value, void** out, int* keep) {
      *out = value;
      *keep = 1;
      return MPI_SUCCESS;
    };
  else if (copy != nullptr)
    made.copy = [=](void* owner, int key, void* value, void** out, int* keep) {
      return copy(static_cast<Native>(owner), key, state, value, out, keep);
    };
  if (erase != nullptr)
    made.erase = [=](void* owner, int key, void* value) {
      return erase(static_cast<Native>(owner), key, value, state);
    };
  *keyval = me().keyvals.create(std::move(made));
  return MPI_SUCCESS;
}

int answer(void* place, const void* value, int* flag) {
  *static_cast<const void**>(place) = value;
  *flag = 1;
  return MPI_SUCCESS;
}

const int* environment_value(int keyval) {
  static const int tag_bound = static_cast<int>(run().tag_bound());
  static const int ranks = run().machine.ranks();
  static constexpr int kAnyRank = MPI_ANY_SOURCE;
  static constexpr int kNoRank = MPI_PROC_NULL;
  static constexpr int kOne = 1;
  static constexpr int kZero = 0;
  switch (keyval) {
    case MPI_TAG_UB: return &tag_bound;
    case MPI_UNIVERSE_SIZE: return &ranks;
    case MPI_IO: return &kAnyRank;
    case MPI_HOST: return &kNoRank;
    case MPI_WTIME_IS_GLOBAL: return &kOne;
    case MPI_APPNUM:
    case MPI_TAG_LB: return &kZero;
    case MPI_LASTUSEDCODE: return &me().errors.last_code;
    default: return nullptr;
  }
}

} // namespace

int Keyvals::create(Keyval keyval) {
  keyvals_.push_back(std::move(keyval));
  return static_cast<int>(keyvals_.size());
}

Keyval* Keyvals::find(Kind kind, int keyval) {
  if (keyval < 1 || std::cmp_greater(keyval, keyvals_.size())) return nullptr;
  Keyval& found = keyvals_[static_cast<std::size_t>(keyval) - 1];
  return found.kind == kind ? &found : nullptr;
}

int Keyvals::free(Kind kind, int* keyval) {
  if (find(kind, *keyval) == nullptr) return MPI_ERR_KEYVAL;
  *keyval = MPI_KEYVAL_INVALID; // Attributes that have the key keep their callbacks.
  return MPI_SUCCESS;
}

int Keyvals::set(Kind kind, Attributes& attributes, void* owner, int keyval, void* value) {
  const int error = erase(kind, attributes, owner, keyval);
  if (error == MPI_SUCCESS) add(attributes, keyval, value);
  return error;
}

void Keyvals::add(Attributes& attributes, int keyval, void* value) {
  attributes.push_back({keyval, value});
  ++keyvals_[static_cast<std::size_t>(keyval) - 1].uses;
}

bool Keyvals::is_in_use(int keyval) const {
  return keyval >= 1 && std::cmp_less_equal(keyval, keyvals_.size()) &&
         keyvals_[static_cast<std::size_t>(keyval) - 1].uses > 0;
}

int Keyvals::get(Kind kind, const Attributes& attributes, int keyval, void* value, int* flag) {
  if (find(kind, keyval) == nullptr) return MPI_ERR_KEYVAL;
  *flag = 0;
  const auto found = std::ranges::find(attributes, keyval, &Attribute::keyval);
  return found == attributes.end() ? MPI_SUCCESS : answer(value, found->value, flag);
}

int Keyvals::erase(Kind kind, Attributes& attributes, void* owner, int keyval) {
  return find(kind, keyval) == nullptr ? MPI_ERR_KEYVAL : erase_known(attributes, owner, keyval);
}

// A callback may make keys and change attributes, so nothing is held by reference across one.
int Keyvals::erase_known(Attributes& attributes, void* owner, int keyval) {
  const auto found = std::ranges::find(attributes, keyval, &Attribute::keyval);
  if (found == attributes.end()) return MPI_SUCCESS;
  if (const auto callback = keyvals_[static_cast<std::size_t>(keyval) - 1].erase)
    if (const int error = callback(owner, keyval, found->value); error != MPI_SUCCESS) return error;
  keyvals_[static_cast<std::size_t>(keyval) - 1].uses -=
      std::erase_if(attributes, [&](const Attribute& attribute) { return attribute.keyval == keyval; });
  return MPI_SUCCESS;
}

int Keyvals::copy(const Attributes& attributes, void* owner, Attributes& copies) {
  for (const auto& [keyval, value] : Attributes(attributes)) {
    void* copied = nullptr;
    int keep = 0;
    if (const auto callback = keyvals_[static_cast<std::size_t>(keyval) - 1].copy)
      if (const int error = callback(owner, keyval, value, &copied, &keep); error != MPI_SUCCESS) return error;
    if (keep != 0) add(copies, keyval, copied);
  }
  return MPI_SUCCESS;
}

int Keyvals::clear(Attributes& attributes, void* owner) {
  while (!attributes.empty())
    if (const int error = erase_known(attributes, owner, attributes.back().keyval); error != MPI_SUCCESS) return error;
  return MPI_SUCCESS;
}

int Comm_create_keyval(MPI_Comm_copy_attr_function* comm_copy_attr_fn,
                       MPI_Comm_delete_attr_function* comm_delete_attr_fn, int* comm_keyval, void* extra_state) {
  return create_keyval<MPI_Comm>(Kind::Communicator, comm_copy_attr_fn, comm_delete_attr_fn, comm_keyval, extra_state);
}
int Comm_free_keyval(int* comm_keyval) { return me().keyvals.free(Kind::Communicator, comm_keyval); }
int Comm_set_attr(MPI_Comm comm, int comm_keyval, void* attribute_val) {
  return me().keyvals.set(Kind::Communicator, communicator(comm).attributes, comm, comm_keyval, attribute_val);
}
int Comm_get_attr(MPI_Comm comm, int comm_keyval, void* attribute_val, int* flag) {
  if (const int* value = environment_value(comm_keyval)) return answer(attribute_val, value, flag);
  return me().keyvals.get(Kind::Communicator, communicator(comm).attributes, comm_keyval, attribute_val, flag);
}
int Comm_delete_attr(MPI_Comm comm, int comm_keyval) {
  return me().keyvals.erase(Kind::Communicator, communicator(comm).attributes, comm, comm_keyval);
}

int Keyval_create(MPI_Copy_function* copy_fn, MPI_Delete_function* delete_fn, int* keyval, void* extra_state) {
  return Comm_create_keyval(copy_fn, delete_fn, keyval, extra_state);
}
int Keyval_free(int* keyval) { return Comm_free_keyval(keyval); }
int Attr_put(MPI_Comm comm, int keyval, void* attribute_val) { return Comm_set_attr(comm, keyval, attribute_val); }
int Attr_get(MPI_Comm comm, int keyval, void* attribute_val, int* flag) {
  return Comm_get_attr(comm, keyval, attribute_val, flag);
}
int Attr_delete(MPI_Comm comm, int keyval) { return Comm_delete_attr(comm, keyval); }

int Win_create_keyval(MPI_Win_copy_attr_function* win_copy_attr_fn, MPI_Win_delete_attr_function* win_delete_attr_fn,
                      int* win_keyval, void* extra_state) {
  return create_keyval<MPI_Win>(Kind::Window, win_copy_attr_fn, win_delete_attr_fn, win_keyval, extra_state);
}
int Win_free_keyval(int* win_keyval) { return me().keyvals.free(Kind::Window, win_keyval); }
int Win_set_attr(MPI_Win win, int win_keyval, void* attribute_val) {
  return me().keyvals.set(Kind::Window, me().windows.at(win).attributes, win, win_keyval, attribute_val);
}
int Win_get_attr(MPI_Win win, int win_keyval, void* attribute_val, int* flag) {
  static constexpr int kModel = MPI_WIN_UNIFIED;
  const Window& window = me().windows.at(win);
  switch (win_keyval) {
    case MPI_WIN_BASE: return answer(attribute_val, window.base, flag);
    case MPI_WIN_SIZE: return answer(attribute_val, &window.size, flag);
    case MPI_WIN_DISP_UNIT: return answer(attribute_val, &window.disp_unit, flag);
    case MPI_WIN_CREATE_FLAVOR: return answer(attribute_val, &window.flavor, flag);
    case MPI_WIN_MODEL: return answer(attribute_val, &kModel, flag);
    default: return me().keyvals.get(Kind::Window, window.attributes, win_keyval, attribute_val, flag);
  }
}
int Win_delete_attr(MPI_Win win, int win_keyval) {
  return me().keyvals.erase(Kind::Window, me().windows.at(win).attributes, win, win_keyval);
}

int Type_create_keyval(MPI_Type_copy_attr_function* type_copy_attr_fn,
                       MPI_Type_delete_attr_function* type_delete_attr_fn, int* type_keyval, void* extra_state) {
  return create_keyval<MPI_Datatype>(Kind::Datatype, type_copy_attr_fn, type_delete_attr_fn, type_keyval, extra_state);
}
int Type_free_keyval(int* type_keyval) { return me().keyvals.free(Kind::Datatype, type_keyval); }
int Type_set_attr(MPI_Datatype datatype, int type_keyval, void* attribute_val) {
  return me().keyvals.set(Kind::Datatype, me().datatypes[datatype].attributes, datatype, type_keyval, attribute_val);
}
int Type_get_attr(MPI_Datatype datatype, int type_keyval, void* attribute_val, int* flag) {
  return me().keyvals.get(Kind::Datatype, me().datatypes[datatype].attributes, type_keyval, attribute_val, flag);
}
int Type_delete_attr(MPI_Datatype datatype, int type_keyval) {
  return me().keyvals.erase(Kind::Datatype, me().datatypes[datatype].attributes, datatype, type_keyval);
}

} // namespace headroom::smpi
