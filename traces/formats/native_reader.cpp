#include "checker.hpp"
#include "native.hpp"

#include <fmt/core.h>

namespace headroom::trace {
namespace {

constexpr std::size_t kMostFrames = 1024;
constexpr std::size_t kMostWords = 1 << 16;
constexpr std::size_t kMostRemarks = 1024;
/// Sites stay in memory, and a few kilobytes of zstd can hold gigabytes of them.
constexpr std::size_t kMostKeptBytes = std::size_t{512} << 20;

Limit read_cap(Input& input) {
  const std::int64_t value = input.integer();
  return {.value = value >= 0 ? std::optional(value) : std::nullopt, .known = true, .evidence = input.text()};
}

Frame read_frame(Input& input) {
  Frame frame;
  for (std::string* text : {&frame.file, &frame.function, &frame.path, &frame.object}) *text = input.text();
  frame.line = static_cast<int>(input.integer());
  frame.offset = input.number();
  frame.in_library = input.number() != 0;
  return frame;
}

Site read_site(Input& input) {
  Site site{read_frame(input), input.text()};
  site.stack.resize(input.length(kMostFrames));
  for (Frame& frame : site.stack) frame = read_frame(input);
  return site;
}

Contents read_header(Input& input) {
  if (input.number() != static_cast<std::uint64_t>(Tag::Header)) throw Error("it does not start with a header");
  Contents contents{input.text()};
  contents.command.resize(input.length(kMostWords));
  for (std::string& word : contents.command) word = input.text();
  contents.is_real_job = input.number() != 0;
  Machine& machine = contents.machine;
  for (std::size_t left = input.length(kMostRanks); left > 0; --left)
    machine.nodes.push_back({input.text(), read_cap(input), read_cap(input)});
  machine.node_of.resize(input.length(kMostRanks));
  for (int& node : machine.node_of) {
    const std::uint64_t number = input.number();
    if (number >= machine.nodes.size()) throw Error("a rank is on a node that the header does not define");
    node = static_cast<int>(number);
  }
  if (machine.node_of.empty()) throw Error("it has no ranks");
  contents.end = {End::kCut, "the trace is cut short"};
  return contents;
}

void read_hardware(Input& input, Machine& machine) {
  const std::uint64_t nics = input.number();
  if (nics < 1 || nics > kMostNics) throw Error(fmt::format("it has nodes with {} network cards", nics));
  machine.nics_per_node = static_cast<int>(nics);
  for (Limit Node::*cap : {&Node::memory, &Node::shared_memory}) {
    const std::optional<Provenance> provenance = named<Provenance>(input.text());
    for (Node& node : machine.nodes) {
      (node.*cap).known = provenance.has_value();
      (node.*cap).provenance = provenance.value_or(Provenance::User);
    }
  }
}

Input first_block(BlockReader& blocks) {
  if (const auto block = blocks.next()) return Input(*block);
  throw Error("it is cut short before its header ends");
}

class Reader final : public Sequence {
 public:
  explicit Reader(File file)
      : blocks_(std::move(file)), input_(first_block(blocks_)), contents_(read_header(input_)),
        decoder_(contents_.machine.ranks()), checker_(contents_) {
    while (!input_.empty()) {
      const std::uint64_t tag = input_.number();
      tag == static_cast<std::uint64_t>(Tag::Hardware) ? read_hardware(input_, contents_.machine)
                                                       : read_definition(tag);
    }
  }

  [[nodiscard]] const Contents& contents() const override { return contents_; }

  const Event* next() override {
    while (!ended_) {
      if (input_.empty()) {
        const auto block = blocks_.next();
        ended_ = !block;
        input_ = Input(block.value_or(""));
      } else if (const std::uint64_t tag = input_.number(); tag < static_cast<std::uint64_t>(Tag::FirstCall)) {
        read_definition(tag);
      } else {
        const Event& event = decoder_.decode(tag, input_);
        checker_.check(event);
        return &event;
      }
    }
    return nullptr;
  }

 private:
  void read_definition(std::uint64_t tag) {
    const std::size_t before = input_.size();
    switch (tag < static_cast<std::uint64_t>(Tag::FirstCall) ? static_cast<Tag>(tag) : Tag::FirstCall) {
      case Tag::CallName: decoder_.read_call_name(input_); break;
      case Tag::Site:
        kept_ += sizeof(Site) + sizeof(Frame) * contents_.sites.emplace_back(read_site(input_)).stack.size();
        break;
      case Tag::Gap: contents_.add_gap({input_.text(), input_.text(), input_.number() != 0}); break;
      case Tag::Note: contents_.notes.push_back(input_.text()); break;
      case Tag::Launch:
        contents_.launches = static_cast<int>(std::clamp<std::uint64_t>(input_.number(), 1, kMostLaunches));
        break;
      case Tag::End: read_end(); break;
      default: throw Error(fmt::format("a record with the tag {} is out of place", tag));
    }
    kept_ += before - input_.size();
    if (kept_ > kMostKeptBytes) throw Error("its call stacks take more than 512 MiB");
    if (contents_.gaps.size() + contents_.notes.size() > kMostRemarks)
      throw Error(fmt::format("it has more than {} gaps and notes", kMostRemarks));
  }

  void read_end() {
    End& end = contents_.end = {input_.text(), input_.text()};
    if (const std::int64_t rank = input_.integer(); rank >= 0 && rank < contents_.machine.ranks())
      end.rank = static_cast<Rank>(rank);
    end.call = input_.text();
    end.status = static_cast<int>(input_.integer());
    if (input_.number() != 0) end.site = read_site(input_);
    if (!input_.empty() || (!blocks_.at_end() && contents_.launches == 1)) throw Error("it goes on after its end");
    ended_ = true;
  }

  BlockReader blocks_;
  Input input_;
  Contents contents_;
  EventDecoder decoder_;
  Checker checker_;
  std::size_t kept_ = 0;
  bool ended_ = false;
};

} // namespace

std::unique_ptr<Sequence> read_native(File file) { return std::make_unique<Reader>(std::move(file)); }

} // namespace headroom::trace
