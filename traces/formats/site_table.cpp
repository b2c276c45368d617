#include "site_table.hpp"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>

namespace headroom::trace {
namespace {

namespace fs = std::filesystem;

/// Nothing if the file cannot be read.
std::optional<std::string> build_id_of(const std::string& path) {
  std::error_code error;
  const File file(fs::is_regular_file(path, error) ? std::fopen(path.c_str(), "rbe") : nullptr, std::fclose);
  if (!file) return std::nullopt;
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_begin(fileno(file.get()), ELF_C_READ_MMAP, nullptr), elf_end);
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf.get(), &id);
  return size > 0 ? std::string(static_cast<const char*>(id), static_cast<std::size_t>(size)) : "";
}

/// The interpreter's machine code says nothing, and differs between two calls from one line. That of the modules which
/// it has called does: one line of a script can make hundreds of MPI calls.
std::size_t frames_below_interpreter(const RawLog::Stack& stack, const RawLog& log) {
  const auto interpreter = std::ranges::find_if(stack.addresses, [&](const capture::CodeAddress& address) {
    const std::string& path = log.modules[address.module].path;
    return path == log.program || fs::path(path).filename().string().starts_with("libpython");
  });
  return static_cast<std::size_t>(interpreter - stack.addresses.begin());
}

Site script_site(std::vector<Frame> frames, const std::vector<Frame>& compiled, const RawLog& log) {
  for (Frame& frame : frames) {
    frame.path = (fs::path(log.folder) / frame.file).lexically_normal();
    frame.in_library = frame.file.starts_with("<frozen") || frame.path.find("/lib/python3") != std::string::npos;
    if (frame.path.starts_with(log.folder + '/')) frame.file = frame.path.substr(log.folder.size() + 1);
    frame.object = fs::path(log.program).filename();
  }
  const auto own = std::ranges::find(frames, false, &Frame::in_library);
  const Frame blamed = own != frames.end() ? *own : frames.front();
  frames.insert(frames.begin(), compiled.begin(), compiled.end());
  return {blamed, line_of(blamed.path, blamed.line), std::move(frames)};
}

} // namespace

const std::string& SiteTable::file_of(const RawLog::Module& module) {
  const auto [known, is_new] = files_.try_emplace({module.path, module.build_id}, module.path);
  if (is_new && build_id_of(module.path) != module.build_id) {
    known->second += " (gone)";
    if (files_.size() < 64)
      contents_.notes.push_back(fmt::format(
          "{} has been removed or rebuilt since the job ran, so its calls have no source lines", module.path));
  }
  return known->second;
}

SiteId SiteTable::add(const RawLog::Stack& stack, const RawLog& log) {
  Output key;
  for (const Frame& frame : stack.script) key.text(fmt::format("{}:{}", frame.file, frame.line));
  const std::span addresses(stack.addresses.data(),
                            stack.script.empty() ? stack.addresses.size() : frames_below_interpreter(stack, log));
  for (const auto& [module, offset] : addresses) key.text(fmt::format("{}+{}", log.modules[module].path, offset));
  const auto [known, is_new] = sites_.try_emplace(key.bytes, static_cast<SiteId>(contents_.sites.size()));
  if (!is_new) return known->second;

  std::vector<std::string> files(log.modules.size());
  for (const auto& [module, offset] : addresses) files[module] = file_of(log.modules[module]);
  Symbols& symbols = symbols_.try_emplace(log.program, log.program).first->second;
  Site site = symbols.resolve(addresses, files);
  contents_.sites.push_back(stack.script.empty() ? std::move(site) : script_site(stack.script, site.stack, log));
  return known->second;
}

} // namespace headroom::trace
