#include "attributes.hpp"

#include "communicator.hpp"
#include "sim/smpi/mpi/one_sided/window.hpp"
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>
#include <climits>

namespace headroom::smpi {
namespace {

int create_keyval(Procedure copy, Procedure erase, int* keyval, void* state, const CallbackBinder& binder) {
  const Call& call = *me().active_call().call;
  return give(keyval, me().keyvals.create({call.subject, binder.bind_key(call, copy, erase, state)}));
}

int give_attribute(void* place, const void* value, int* flag) {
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

int Keyvals::set(Kind kind, Attributes& attributes, MPI_Fint owner, int keyval, void* value) {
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
  return found == attributes.end() ? MPI_SUCCESS : give_attribute(value, found->value, flag);
}

int Keyvals::erase(Kind kind, Attributes& attributes, MPI_Fint owner, int keyval) {
  return find(kind, keyval) == nullptr ? MPI_ERR_KEYVAL : erase_known(attributes, owner, keyval);
}

// A callback may make keys and change attributes, so nothing is held by reference across one.
int Keyvals::erase_known(Attributes& attributes, MPI_Fint owner, int keyval) {
  const auto found = std::ranges::find(attributes, keyval, &Attribute::keyval);
  if (found == attributes.end()) return MPI_SUCCESS;
  if (const auto callback = keyvals_[static_cast<std::size_t>(keyval) - 1].functions.erase)
    if (const int error = callback(owner, keyval, found->value); error != MPI_SUCCESS) return error;
  keyvals_[static_cast<std::size_t>(keyval) - 1].uses -=
      std::erase_if(attributes, [&](const Attribute& attribute) { return attribute.keyval == keyval; });
  return MPI_SUCCESS;
}

int Keyvals::copy(const Attributes& attributes, MPI_Fint owner, Attributes& copies) {
  for (const auto& [keyval, value] : Attributes(attributes)) {
    void* copied = nullptr;
    int keep = 0;
    if (const auto callback = keyvals_[static_cast<std::size_t>(keyval) - 1].functions.copy)
      if (const int error = callback(owner, keyval, value, &copied, &keep); error != MPI_SUCCESS) return error;
    if (keep != 0) add(copies, keyval, copied);
  }
  return MPI_SUCCESS;
}

int Keyvals::clear(Attributes& attributes, MPI_Fint owner) {
  while (!attributes.empty())
    if (const int error = erase_known(attributes, owner, attributes.back().keyval); error != MPI_SUCCESS) return error;
  return MPI_SUCCESS;
}

int Comm_create_keyval(Procedure copy, Procedure erase, int* keyval, void* extra_state, const CallbackBinder& binder) {
  return create_keyval(copy, erase, keyval, extra_state, binder);
}
int Comm_free_keyval(int* comm_keyval) { return me().keyvals.free(Kind::Communicator, comm_keyval); }
int Comm_set_attr(MPI_Comm comm, int comm_keyval, void* attribute_val) {
  return me().keyvals.set(Kind::Communicator, communicator(comm).attributes, number_of(comm), comm_keyval,
                          attribute_val);
}
int Comm_get_attr(MPI_Comm comm, int comm_keyval, void* attribute_val, int* flag) {
  if (const int* value = environment_value(comm_keyval)) return give_attribute(attribute_val, value, flag);
  return me().keyvals.get(Kind::Communicator, communicator(comm).attributes, comm_keyval, attribute_val, flag);
}
int Comm_delete_attr(MPI_Comm comm, int comm_keyval) {
  return me().keyvals.erase(Kind::Communicator, communicator(comm).attributes, number_of(comm), comm_keyval);
}

int Keyval_create(Procedure copy, Procedure erase, int* keyval, void* extra_state, const CallbackBinder& binder) {
  return create_keyval(copy, erase, keyval, extra_state, binder);
}
int Keyval_free(int* keyval) { return Comm_free_keyval(keyval); }
int Attr_put(MPI_Comm comm, int keyval, void* attribute_val) { return Comm_set_attr(comm, keyval, attribute_val); }
int Attr_get(MPI_Comm comm, int keyval, void* attribute_val, int* flag) {
  return Comm_get_attr(comm, keyval, attribute_val, flag);
}
int Attr_delete(MPI_Comm comm, int keyval) { return Comm_delete_attr(comm, keyval); }

int Win_create_keyval(Procedure copy, Procedure erase, int* keyval, void* extra_state, const CallbackBinder& binder) {
  return create_keyval(copy, erase, keyval, extra_state, binder);
}
int Win_free_keyval(int* win_keyval) { return me().keyvals.free(Kind::Window, win_keyval); }
int Win_set_attr(MPI_Win win, int win_keyval, void* attribute_val) {
  return me().keyvals.set(Kind::Window, window_of(win).attributes, number_of(win), win_keyval, attribute_val);
}
int Win_get_attr(MPI_Win win, int win_keyval, void* attribute_val, int* flag) {
  static constexpr int kModel = MPI_WIN_UNIFIED;
  const Window& window = window_of(win);
  switch (win_keyval) {
    case MPI_WIN_BASE: return give_attribute(attribute_val, window.base, flag);
    case MPI_WIN_SIZE: return give_attribute(attribute_val, &window.size, flag);
    case MPI_WIN_DISP_UNIT: return give_attribute(attribute_val, &window.disp_unit, flag);
    case MPI_WIN_CREATE_FLAVOR: return give_attribute(attribute_val, &window.flavor, flag);
    case MPI_WIN_MODEL: return give_attribute(attribute_val, &kModel, flag);
    default: return me().keyvals.get(Kind::Window, window.attributes, win_keyval, attribute_val, flag);
  }
}
int Win_delete_attr(MPI_Win win, int win_keyval) {
  return me().keyvals.erase(Kind::Window, window_of(win).attributes, number_of(win), win_keyval);
}

int Type_create_keyval(Procedure copy, Procedure erase, int* keyval, void* extra_state, const CallbackBinder& binder) {
  return create_keyval(copy, erase, keyval, extra_state, binder);
}
int Type_free_keyval(int* type_keyval) { return me().keyvals.free(Kind::Datatype, type_keyval); }
int Type_set_attr(MPI_Datatype datatype, int type_keyval, void* attribute_val) {
  return me().keyvals.set(Kind::Datatype, me().datatype_labels[datatype].attributes, number_of(datatype), type_keyval,
                          attribute_val);
}
int Type_get_attr(MPI_Datatype datatype, int type_keyval, void* attribute_val, int* flag) {
  return me().keyvals.get(Kind::Datatype, me().datatype_labels[datatype].attributes, type_keyval, attribute_val, flag);
}
int Type_delete_attr(MPI_Datatype datatype, int type_keyval) {
  return me().keyvals.erase(Kind::Datatype, me().datatype_labels[datatype].attributes, number_of(datatype),
                            type_keyval);
}

} // namespace headroom::smpi
