#include "native.hpp"

namespace headroom::trace {
namespace {

// Blocks start small, so that little of a short trace is lost to a cut.
constexpr std::size_t kFirstBlock = 256;
constexpr std::size_t kFullBlock = 256 << 10;

void write_cap(const Limit& cap, Output& output) {
  output.integer(cap.value.value_or(-1));
  output.text(cap.evidence);
}

void write_frame(const Frame& frame, Output& output) {
  for (const std::string* text : {&frame.file, &frame.function, &frame.path, &frame.object}) output.text(*text);
  output.integer(frame.line);
  output.number(frame.offset);
  output.number(frame.in_library ? 1 : 0);
}

void write_site(const Site& site, Output& output) {
  write_frame(site, output);
  output.text(site.source);
  output.number(site.stack.size());
  for (const Frame& frame : site.stack) write_frame(frame, output);
}

/// Only a machine's file gives caps another provenance than the user's, and it gives all nodes the same.
void write_hardware(const Machine& machine, Output& output) {
  const Node& node = machine.nodes.front();
  const auto word_for = [](const Limit& cap) { return cap.known ? name_of(cap.provenance) : "unknown"; };
  if (machine.nics_per_node == 1 && word_for(node.memory) == "user" && word_for(node.shared_memory) == "user") return;
  output.tag(Tag::Hardware);
  output.number(static_cast<std::uint64_t>(machine.nics_per_node));
  output.text(word_for(node.memory));
  output.text(word_for(node.shared_memory));
}

} // namespace

Writer::Writer(File file, const Contents& contents, int launches)
    : contents_(contents), blocks_(std::move(file)), encoder_(contents.machine.ranks()), block_size_(kFirstBlock) {
  output_.tag(Tag::Header);
  output_.text(contents.origin);
  output_.number(contents.command.size());
  for (const std::string& word : contents.command) output_.text(word);
  output_.number(contents.is_real_job ? 1 : 0);
  output_.number(contents.machine.nodes.size());
  for (const Node& node : contents.machine.nodes) {
    output_.text(node.name);
    write_cap(node.memory, output_);
    write_cap(node.shared_memory, output_);
  }
  output_.number(contents.machine.node_of.size());
  for (const int node : contents.machine.node_of) output_.number(static_cast<std::uint64_t>(node));
  write_hardware(contents.machine, output_);
  if (launches > 1) {
    output_.tag(Tag::Launch);
    output_.number(static_cast<std::uint64_t>(launches));
  }
  catch_up();
  flush();
}

void Writer::catch_up() {
  for (; gaps_ < contents_.gaps.size(); ++gaps_) {
    const Gap& gap = contents_.gaps[gaps_];
    output_.tag(Tag::Gap);
    output_.text(gap.resource);
    output_.text(gap.why);
    output_.number(gap.invented ? 1 : 0);
  }
  for (; notes_ < contents_.notes.size(); ++notes_) {
    output_.tag(Tag::Note);
    output_.text(contents_.notes[notes_]);
  }
}

void Writer::write(const Event& event) {
  catch_up();
  for (; sites_ <= event.site; ++sites_) {
    output_.tag(Tag::Site);
    write_site(contents_.sites.at(sites_), output_);
    if (output_.bytes.size() >= kFullBlock) flush();
  }
  encoder_.encode(event, output_);
  if (output_.bytes.size() >= block_size_) flush();
}

void Writer::flush() {
  blocks_.write(output_.bytes);
  output_.bytes.clear();
  block_size_ = std::min(2 * block_size_, kFullBlock);
}

void Writer::finish() {
  catch_up();
  if (!output_.bytes.empty()) flush();
  const End& end = contents_.end;
  output_.tag(Tag::End);
  output_.text(end.type);
  output_.text(end.message);
  output_.integer(end.rank.value_or(-1));
  output_.text(end.call);
  output_.integer(end.status);
  output_.number(end.site ? 1 : 0);
  if (end.site) write_site(*end.site, output_);
  flush();
}

} // namespace headroom::trace
