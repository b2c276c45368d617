#include "raw_log_file.hpp"

#include <fmt/core.h>

namespace headroom::trace {
namespace {

constexpr std::size_t kLongestEntry = 64 << 20;
constexpr std::size_t kLongestNumber = 10;
constexpr std::size_t kMostLoggedFrames = 256;
constexpr std::size_t kMostLoggedWords = 1 << 16;

/// A process that got no room even for the header has no rank.
LogHeader header_of(const std::filesystem::path& path) {
  LogHeader header;
  if (std::fread(&header, sizeof header, 1, open_file(path, "rbe").get()) != 1) return {};
  if (header.magic != LogHeader::kMagic) throw Error("it is not a log of the recorder's");
  if (header.version < 1 || header.version > LogHeader::kVersion)
    throw Error(fmt::format("it has log version {}, and this release reads versions 1 to {}", header.version,
                            LogHeader::kVersion));
  if (header.length > std::filesystem::file_size(path) - sizeof header)
    throw Error("it is shorter than the length that its header states");
  if (header.rank != LogHeader::kNoRank &&
      (header.rank < 0 || header.rank >= header.ranks || header.ranks > kMostRanks))
    throw Error(fmt::format("it is of rank {} of {}", header.rank, header.ranks));
  return header;
}

} // namespace

RawLog::RawLog(const std::filesystem::path& path)
    : header(header_of(path)), window_(path, sizeof header, sizeof header + header.length) {}

bool RawLog::load_entry() {
  if (window_.view().size() < kLongestNumber) window_.extend();
  if (window_.view().empty()) return false;
  Input prefix(window_.view());
  const std::uint64_t length = prefix.number();
  window_.consume(window_.view().size() - prefix.size());
  if (length > window_.view().size() && length <= kLongestEntry) window_.extend(length + FileWindow::kStep);
  entry_ = Input(window_.view().substr(0, Input(window_.view()).fitting(length, kLongestEntry)));
  window_.consume(length);
  return true;
}

Event* RawLog::next() {
  for (;;) {
    while (entry_.empty())
      if (!load_entry()) return nullptr;
    const std::uint64_t tag = entry_.number();
    if (tag >= static_cast<std::uint64_t>(Tag::FirstCall)) return &decoder_.decode(tag, entry_);
    read_definition(static_cast<Tag>(tag));
  }
}

void RawLog::read_definition(Tag tag) {
  switch (tag) {
    case Tag::Header:
      for (std::string* text : {&library, &host, &folder, &program}) *text = entry_.text();
      command.resize(entry_.length(kMostLoggedWords));
      for (std::string& word : command) word = entry_.text();
      break;
    case Tag::Launch:
      launch = entry_.text();
      started = entry_.number();
      break;
    case Tag::Overflow:
      overflow = {entry_.text(), entry_.text(), {}};
      read_script(overflow->stack);
      break;
    case Tag::CallName: decoder_.read_call_name(entry_); break;
    case Tag::Module: modules.push_back({entry_.text(), entry_.text()}); break;
    case Tag::Stack: read_stack(); break;
    case Tag::Gap: gaps.push_back({entry_.text(), entry_.text(), entry_.number() != 0}); break;
    case Tag::Time: millisecond += entry_.number(); break;
    default: throw Error(fmt::format("a record with the tag {} is out of place", static_cast<int>(tag)));
  }
}

void RawLog::read_stack() {
  Stack& stack = stacks.emplace_back();
  for (std::size_t left = entry_.length(kMostLoggedFrames); left > 0; --left) {
    const std::uint64_t module = entry_.number();
    if (module == 0 || module >= modules.size()) throw Error("a call stack is in a file that the log does not name");
    stack.addresses.push_back({static_cast<std::uint32_t>(module), entry_.number()});
  }
  read_script(stack);
}

void RawLog::read_script(Stack& stack) {
  Input script(entry_.view(entry_.length()));
  while (!script.empty() && stack.script.size() < kMostLoggedFrames)
    stack.script.push_back({script.text(), static_cast<int>(script.integer()), script.text()});
}

} // namespace headroom::trace
