#include "comparisons.hpp"

#include "process.hpp"
#include "sim/smpi/loader/loader.hpp"

#include <dlfcn.h>
#include <ucontext.h>

#include <csignal>
#include <cstring>

namespace headroom::smpi {

#ifdef __x86_64__
// NOLINTBEGIN(performance-no-int-to-ptr): registers hold addresses as integers.
namespace {

constexpr greg_t kTrapFlag = 0x100;
constexpr int kWatchedInstructions = 48;
constexpr int kMostTraps = 400;

struct StepWatch {
  Process* process = nullptr;
  int instructions = 0; ///< From the first of the rank's own.
  int traps = 0;
  struct sigaction displaced {}; ///< Programs install handlers of their own for SIGTRAP.
} step_watch;

bool is_layers_code(const void* code) {
  static const dl_find_object layer = [] {
    dl_find_object found{};
    _dl_find_object(reinterpret_cast<void*>(&is_layers_code), &found);
    return found;
  }();
  return code >= layer.dlfo_map_start && code < layer.dlfo_map_end;
}

template <class Value> Value load_from(const void* place) {
  Value value{};
  std::memcpy(&value, place, sizeof value);
  return value;
}

/// A `comisd`, `ucomisd` or `cmpsd`, in its SSE or its AVX encoding.
class Comparison {
 public:
  Comparison(const std::uint8_t* code, const mcontext_t& context) : context_(context) {
    unsigned prefix = 0;
    if (code[0] == 0xc5 || (code[0] == 0xc4 && (code[1] & 0x1f) == 1)) {
      extension_ = (~code[1] >> 5) & (code[0] == 0xc5 ? 4 : 7);
      code += code[0] == 0xc5 ? 1 : 2;
      first_source_ = (~code[0] >> 3) & 15;
      prefix = std::array{0, 0x66, 0xf3, 0xf2}.at(*code++ & 3);
    } else if (code[0] == 0x66 || code[0] == 0xf2) {
      prefix = *code++;
      if ((*code & 0xf0) == 0x40) extension_ = *code++ & 7;
      if (*code++ != 0x0f) return;
    }
    has_predicate_ = prefix == 0xf2 && *code == 0xc2;
    if (has_predicate_ || (prefix == 0x66 && (*code == 0x2e || *code == 0x2f))) operands_ = code + 1;
  }

  [[nodiscard]] bool is_one() const { return operands_ != nullptr; }
  [[nodiscard]] double left() const {
    return vector(has_predicate_ && first_source_ >= 0 ? first_source_ : number(*operands_ >> 3, 4));
  }
  [[nodiscard]] double right() const {
    return *operands_ >= 0xc0 ? vector(number(*operands_, 1)) : load_from<double>(address());
  }

 private:
  [[nodiscard]] int number(int field, int extension_bit) const {
    return (field & 7) | ((extension_ & extension_bit) != 0 ? 8 : 0);
  }
  [[nodiscard]] double vector(int number) const { return load_from<double>(&context_.fpregs->_xmm[number]); }
  [[nodiscard]] greg_t integer(int number) const {
    constexpr std::array kLegacy{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI};
    return context_.gregs[number < 8 ? kLegacy.at(static_cast<std::size_t>(number)) : REG_R8 + number - 8];
  }

  [[nodiscard]] const void* address() const {
    const int mode = *operands_ >> 6;
    const bool has_index = (*operands_ & 7) == 4;
    const std::uint8_t base = operands_[has_index ? 1 : 0];
    const std::uint8_t* displacement = operands_ + (has_index ? 2 : 1);
    const bool lacks_base = mode == 0 && (base & 7) == 5;
    greg_t sum = mode == 1                 ? load_from<std::int8_t>(displacement)
                 : mode == 2 || lacks_base ? load_from<std::int32_t>(displacement)
                                           : 0;
    if (lacks_base && !has_index) return displacement + 4 + (has_predicate_ ? 1 : 0) + sum;
    if (!lacks_base) sum += integer(number(base, 1));
    if (const int index = number(base >> 3, 2); has_index && index != 4) sum += integer(index) << (base >> 6);
    return reinterpret_cast<const void*>(sum);
  }

  const mcontext_t& context_;
  const std::uint8_t* operands_ = nullptr; ///< From the ModRM byte on.
  int extension_ = 0;                      ///< The bits R, X and B of a REX prefix.
  int first_source_ = -1;
  bool has_predicate_ = false;
};

void on_step(int /*signal*/, siginfo_t* /*info*/, void* interrupted) {
  mcontext_t& context = static_cast<ucontext_t*>(interrupted)->uc_mcontext;
  const auto* code = reinterpret_cast<const std::uint8_t*>(context.gregs[REG_RIP]);
  const bool is_own = loader::owns(step_watch.process->rank, code);
  if (is_own || step_watch.instructions > 0) ++step_watch.instructions;
  if (const Comparison comparison(code, context); is_own && comparison.is_one())
    step_watch.process->clock.note_comparison(code, comparison.left(), comparison.right());
  const bool is_back_in_layer = step_watch.instructions > 0 && is_layers_code(code);
  if (step_watch.instructions <= kWatchedInstructions && !is_back_in_layer && ++step_watch.traps <= kMostTraps) return;
  context.gregs[REG_EFL] &= ~kTrapFlag;
  sigaction(SIGTRAP, &step_watch.displaced, nullptr);
  step_watch.process = nullptr;
}

} // namespace

void watch_comparisons(Process& process) {
  is_layers_code(nullptr); // Its first call is not for a signal handler.
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  if (step_watch.process != nullptr || sigismember(&blocked, SIGTRAP) == 1) return;
  step_watch = {&process};
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = on_step;
  sigaction(SIGTRAP, &action, &step_watch.displaced);
  // The stack pointer moves first, since a function may keep data below it.
  asm volatile("lea -128(%%rsp), %%rsp\n pushfq\n orq %0, (%%rsp)\n popfq\n lea 128(%%rsp), %%rsp"
               :
               : "i"(kTrapFlag)
               : "memory", "cc");
}

// NOLINTEND(performance-no-int-to-ptr)
#else
void watch_comparisons(Process& /*process*/) {}
#endif

} // namespace headroom::smpi
