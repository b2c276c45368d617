#include "journal.hpp"

#include "callers.hpp"
#include "launch_name.hpp"

#include <link.h>

#include <chrono>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <utility>

namespace headroom::recorder {
namespace {

namespace fs = std::filesystem;

std::string file_of(const std::string& loaded) {
  std::error_code error;
  return fs::canonical(loaded.empty() ? "/proc/self/exe" : loaded, error);
}

std::string build_id_in(const dl_phdr_info& object) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
    const auto* start = reinterpret_cast<const char*>(object.dlpi_addr + segment.p_vaddr);
    for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(start + at);
      at += sizeof *note + padded(note->n_namesz);
      if (note->n_type == NT_GNU_BUILD_ID && at + note->n_descsz <= segment.p_memsz)
        return {start + at, note->n_descsz};
      at += padded(note->n_descsz);
    }
  }
  return {};
}

std::string build_id_of(const std::string& file) {
  std::pair<std::string, std::string> search{file, ""};
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
        auto& [wanted, id] = *static_cast<decltype(search)*>(data);
        if (file_of(object->dlpi_name) != wanted) return 0;
        id = build_id_in(*object);
        return 1;
      },
      &search);
  return search.second;
}

std::vector<std::string> command_line() {
  std::vector<std::string> words;
  std::ifstream file("/proc/self/cmdline");
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return words;
}

} // namespace

Journal::Journal(const std::string& folder, std::string_view library_version, const char* library_file)
    : log(folder), stacks_([library_file](const std::string& loaded) {
        return code_in(loaded, library_file) == CodeOwner::Program ? file_of(loaded) : "";
      }) {
  output_.tag(trace::Tag::Header);
  output_.text(library_version);
  for (const std::string& text : {host_name(), file_of("."), file_of("")}) output_.text(text);
  const std::vector<std::string> command = command_line();
  output_.number(command.size());
  for (const std::string& word : command) output_.text(word);
  output_.tag(trace::Tag::Launch);
  output_.text(launch_name());
  output_.number(
      static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1)));
  commit();
}

void Journal::write_overflow(const BindingOverflow& overflow) {
  output_.tag(trace::Tag::Overflow);
  for (const std::string* text : {&overflow.call, &overflow.message, &overflow.frames}) output_.text(*text);
  commit();
}

void Journal::commit() {
  log.append(output_.bytes);
  output_.bytes.clear();
}

void Journal::write(const Event& event) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  if (const auto millisecond = static_cast<std::uint64_t>(now.tv_sec * 1000 + now.tv_nsec / 1'000'000);
      millisecond != millisecond_) {
    output_.tag(trace::Tag::Time);
    output_.number(millisecond - std::exchange(millisecond_, millisecond));
  }
  encoder_.encode(event, output_);
  commit();
}

void Journal::write_gap(const std::string& resource, const std::string& why, bool is_void) {
  if (!gaps_.insert(resource).second) return;
  output_.tag(trace::Tag::Gap);
  output_.text(resource);
  output_.text(why);
  output_.number(is_void ? 1 : 0);
  commit();
}

SiteId Journal::site_of(capture::CallStacks::Cache& cache, const capture::Caller& caller, const std::string& script) {
  const SiteId native = stacks_.identify(cache, caller);
  if (!script.empty()) {
    SiteId& site = script_sites_[std::to_string(native) + ' ' + script];
    return site != 0 ? site : site = define_site(native, script);
  }
  if (native >= native_sites_.size()) native_sites_.resize(std::size_t{native} + 1);
  SiteId& site = native_sites_[native];
  return site != 0 || native == 0 ? site : site = define_site(native, "");
}

SiteId Journal::define_site(SiteId native, const std::string& script) {
  for (; modules_ < stacks_.modules().size(); ++modules_) {
    output_.tag(trace::Tag::Module);
    output_.text(stacks_.modules()[modules_]);
    output_.text(build_id_of(stacks_.modules()[modules_]));
  }
  output_.tag(trace::Tag::Stack);
  output_.number(stacks_.stack(native).size());
  for (const auto& [module, offset] : stacks_.stack(native)) {
    output_.number(module);
    output_.number(offset);
  }
  output_.text(script);
  commit();
  return ++sites_;
}

} // namespace headroom::recorder
