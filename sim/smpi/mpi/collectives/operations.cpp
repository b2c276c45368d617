#include "operations.hpp"

#include "sim/smpi/runtime/process.hpp"
#include "sim/smpi/own_calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

namespace headroom::smpi {
namespace {

std::unordered_map<MPI_Op, Operation::Function> functions;

template <class Function> int create(Function* function, int commute, MPI_Op* op) {
  if (function == nullptr) return MPI_ERR_ARG;
  const int error = PMPI_Op_create([](void*, void*, int*, MPI_Datatype*) {}, commute, op);
  if (error == MPI_SUCCESS) functions[*op] = function;
  return error;
}

/// Most callees count in an int.
template <class Step> void in_pieces(const Buffer& in, const Buffer& inout, Step step) {
  for (std::int64_t first = 0; first < inout.count(); first += INT_MAX) {
    int count = static_cast<int>(std::min<std::int64_t>(INT_MAX, inout.count() - first));
    step(in.slice(first, count).origin(), inout.slice(first, count).origin(), count);
  }
}

} // namespace

Operation::Operation(MPI_Op op, MPI_Datatype datatype) : op_(op), handle_(datatype), datatype_(datatype_of(datatype)) {
  if (const auto known = functions.find(op); known != functions.end()) function_ = known->second;
}

int Operation::check() const {
  if (!datatype_ || !datatype_->committed) return MPI_ERR_TYPE;
  if (!is_predefined()) return MPI_SUCCESS;
  const std::array known{MPI_SUM,  MPI_MAX,  MPI_MIN, MPI_PROD, MPI_LAND,   MPI_LOR,
                         MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_MAXLOC, MPI_MINLOC};
  if (std::ranges::count(known, op_) == 0) return MPI_ERR_OP;
  if (datatype_->layout->size == 0) return MPI_SUCCESS;
  const DatatypePtr& basic = datatype_of(datatype_->layout->basic);
  if (!basic) return MPI_ERR_OP;
  if (basic->arithmetic == nullptr)
    me().fail(Ending::Type::Unsupported, fmt::format("a reduction of {} cannot be simulated", basic->name));
  return PMPI_Reduce_local(nullptr, nullptr, 0, basic->arithmetic, op_);
}

void Operation::apply(const Buffer& in, const Buffer& inout) const {
  if (inout.bytes() == 0 || in.is_lost() || inout.is_lost()) return;
  MPI_Datatype handle = handle_;
  MPI_Count count = inout.count();
  if (is_predefined())
    apply_predefined(in, inout);
  else if (const auto* large = std::get_if<MPI_User_function_c*>(&function_))
    (*large)(in.origin(), inout.origin(), &count, &handle);
  else if (const auto* adapter = std::get_if<std::shared_ptr<const Adapter>>(&function_))
    in_pieces(in, inout, [&](void* a, void* b, int piece) { (**adapter)(a, b, piece, handle); });
  else
    in_pieces(in, inout,
              [&](void* a, void* b, int piece) { std::get<MPI_User_function*>(function_)(a, b, &piece, &handle); });
}

// The two may be laid out in any way, as the sides of an MPI_Accumulate are.
void Operation::apply_predefined(const Buffer& in, const Buffer& inout) const {
  const Datatype& basic = *datatype_of(datatype_->layout->basic);
  const std::int64_t count = std::min(in.bytes(), inout.bytes()) / basic.layout->size;
  const auto is_array = [&](const Buffer& data) {
    return &data.layout() == basic.layout.get() || (data.is_contiguous() && basic.layout->is_contiguous(2));
  };
  const auto as_array = [&](const Buffer& data) {
    if (is_array(data)) return Buffer(data.address(), count, basic.predefined);
    Buffer copy = Buffer::allocate(count, basic.predefined);
    data.deliver_to(copy);
    return copy;
  };
  const Buffer operand = as_array(in);
  const Buffer result = as_array(inout);
  if (operand.is_lost() || result.is_lost()) return;
  in_pieces(operand, result,
            [&](void* a, void* b, int piece) { PMPI_Reduce_local(a, b, piece, basic.arithmetic, op_); });
  if (!is_array(inout)) result.deliver_to(inout);
}

void adapt(MPI_Op op, Operation::Adapter adapter) {
  functions[op] = std::make_shared<const Operation::Adapter>(std::move(adapter));
}

int Op_create(MPI_User_function* user_fn, int commute, MPI_Op* op) { return create(user_fn, commute, op); }
int Op_create_c(MPI_User_function_c* user_fn, int commute, MPI_Op* op) { return create(user_fn, commute, op); }

int Op_free(MPI_Op* op) {
  functions.erase(*op);
  return PMPI_Op_free(op);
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
