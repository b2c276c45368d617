#include "operations.hpp"

#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "sim/smpi/simgrid/native/smpi_calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

namespace headroom::smpi {
namespace {

constexpr std::array kReductions{MPI_SUM,  MPI_MAX,  MPI_MIN, MPI_PROD, MPI_LAND,   MPI_LOR,
                                 MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_MAXLOC, MPI_MINLOC};

/// Most callees count in an int.
template <class Step> void in_pieces(const Buffer& in, const Buffer& inout, Step step) {
  for (std::int64_t first = 0; first < inout.count(); first += INT_MAX) {
    int count = static_cast<int>(std::min<std::int64_t>(INT_MAX, inout.count() - first));
    step(in.slice(first, count).origin(), inout.slice(first, count).origin(), count);
  }
}

} // namespace

Operation::Operation(MPI_Op op, MPI_Datatype datatype)
    : op_(op), of_user_(me().objects.operations.find(op)), handle_(datatype), datatype_(datatype_of(datatype)) {}

int Operation::check() const {
  if (!datatype_ || !datatype_->committed) return MPI_ERR_TYPE;
  if (!is_predefined()) return MPI_SUCCESS;
  if (std::ranges::count(kReductions, op_) == 0) return MPI_ERR_OP;
  if (datatype_->layout->size == 0) return MPI_SUCCESS;
  const DatatypePtr& basic = datatype_of(datatype_->layout->basic);
  if (!basic) return MPI_ERR_OP;
  if (basic->arithmetic == MPI_DATATYPE_NULL)
    me().fail(Ending::Type::Unsupported, fmt::format("a reduction of {} cannot be simulated", basic->name));
  return native::reduce_local(nullptr, nullptr, 0, number_of(basic->arithmetic), number_of(op_));
}

void Operation::apply(const Buffer& in, const Buffer& inout) const {
  if (inout.bytes() == 0 || in.is_lost() || inout.is_lost()) return;
  if (is_predefined()) return apply_predefined(in, inout);
  in_pieces(in, inout, [&](void* a, void* b, int piece) { of_user_->function(a, b, piece, handle_); });
}

// The two may be laid out in any way, as the sides of an MPI_Accumulate are.
void Operation::apply_predefined(const Buffer& in, const Buffer& inout) const {
  const Datatype& basic = *datatype_of(datatype_->layout->basic);
  const std::int64_t count = std::min(in.bytes(), inout.bytes()) / basic.layout->size;
  const auto is_array = [&](const Buffer& data) {
    return &data.layout() == basic.layout.get() || (data.is_contiguous() && basic.layout->is_contiguous(2));
  };
  const auto as_array = [&](const Buffer& data) {
    if (is_array(data)) return Buffer(data.address(), count, basic.handle);
    Buffer copy = Buffer::allocate(count, basic.handle);
    data.deliver_to(copy);
    return copy;
  };
  const Buffer operand = as_array(in);
  const Buffer result = as_array(inout);
  if (operand.is_lost() || result.is_lost()) return;
  in_pieces(operand, result, [&](void* a, void* b, int piece) {
    native::reduce_local(a, b, piece, number_of(basic.arithmetic), number_of(op_));
  });
  if (!is_array(inout)) result.deliver_to(inout);
}

int Op_create(Procedure user_fn, int commute, MPI_Op* op, const CallbackBinder& binder) {
  if (user_fn == nullptr) return MPI_ERR_ARG;
  UserOperation made{binder.bind_reduction(*me().active_call().call, user_fn), commute != 0};
  return give(op, me().objects.operations.add(std::make_shared<UserOperation>(std::move(made))));
}

int Op_create_c(Procedure user_fn, int commute, MPI_Op* op, const CallbackBinder& binder) {
  return Op_create(user_fn, commute, op, binder);
}

int Op_free(MPI_Op* op) {
  me().objects.operations.remove(*op);
  return MPI_SUCCESS;
}

int Op_commutative(MPI_Op op, int* commute) {
  if (const auto& of_user = me().objects.operations.find(op))
    return give(commute, static_cast<int>(of_user->is_commutative));
  if (op == MPI_REPLACE || op == MPI_NO_OP) return give(commute, 0);
  return std::ranges::count(kReductions, op) > 0 ? give(commute, 1) : MPI_ERR_OP;
}

int Reduce_local(const void* inbuf, void* inoutbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op) {
  const Operation operation(op, datatype);
  if (const int error = count < 0 ? MPI_ERR_COUNT : operation.check(); error != MPI_SUCCESS) return error;
  if (count > 0 && (inbuf == MPI_IN_PLACE || inoutbuf == MPI_IN_PLACE || (inbuf == inoutbuf && inbuf != nullptr)))
    return MPI_ERR_BUFFER;
  operation.apply({inbuf, count, datatype}, {inoutbuf, count, datatype});
  return MPI_SUCCESS;
}

} // namespace headroom::smpi
