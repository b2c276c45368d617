#include "access.hpp"

#include "sim/smpi/runtime/process.hpp"
#include "window.hpp"

#include <cstring>

namespace headroom::smpi {

int RemoteAccess::check() const {
  const bool overflows =
      (operand && !reduction && operand->bytes() > data.bytes()) || (result && data.bytes() > result->bytes());
  return overflows ? MPI_ERR_TRUNCATE : MPI_SUCCESS;
}

void RemoteAccess::copy_operands() {
  if (operand) operand = operand->packed();
  if (expected) expected = expected->packed();
}

void RemoteAccess::carry_out() const {
  if (expected) { // Its three buffers may be one, so the old value goes through a copy.
    const Buffer old = data.packed();
    if (std::memcmp(data.address(), expected->address(), static_cast<std::size_t>(data.bytes())) == 0)
      operand->deliver_to(data);
    old.deliver_to(*result);
    return;
  }
  if (result) data.deliver_to(*result);
  if (operand && reduction) reduction->apply(*operand, data);
  if (operand && !reduction) operand->deliver_to(data);
}

const ObjectRecord& Window::record() const { return *me().record_of(handle); }

void Window::issue(RemoteAccess access) {
  catch_up();
  // Accesses keep their order, so none overtakes one that is deferred.
  if (deferred.empty() && Epochs::is_accessible(record(), access.target)) return access.carry_out();
  access.copy_operands();
  if (auto fence = Epochs::open_fence(record()))
    memory->after_fence.emplace_back(std::move(fence), std::move(access));
  else
    deferred.push_back(std::move(access));
}

void Window::catch_up() {
  // Any rank carries these out, since their target may leave the closing fence before their origin does.
  auto& after_fence = memory->after_fence;
  const auto open = std::ranges::find_if(after_fence, [](const auto& kept) { return !kept.first->done; });
  std::for_each(after_fence.begin(), open, [](const auto& kept) { kept.second.carry_out(); });
  after_fence.erase(after_fence.begin(), open);
}

int Window::complete_accesses(int target) {
  if (const int error = me().wait_for_call(); error != MPI_SUCCESS) return error;
  const auto is_due = [&](const RemoteAccess& access) { return target == MPI_PROC_NULL || access.target == target; };
  for (const RemoteAccess& access : deferred)
    if (is_due(access)) access.carry_out();
  std::erase_if(deferred, is_due);
  return MPI_SUCCESS;
}

void Window::pass_time() { run().network->pass_time(std::exchange(transfers, {}), 0); }

} // namespace headroom::smpi
