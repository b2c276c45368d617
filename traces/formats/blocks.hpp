// The native format's container: one zstd stream in blocks, each with its checksums.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace headroom::trace {

inline constexpr std::string_view kMagic = "\x89HRT\r\n\x1a\n";
inline constexpr std::uint32_t kFormatVersion = 2; ///< Version 1 has the same encoding, with fewer facts.

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
/// Throws Error.
File open_file(const std::filesystem::path& path, const char* mode);

/// Everything here throws Error.
class BlockWriter {
 public:
  explicit BlockWriter(File file);

  /// The block is in the file when this returns.
  void write(std::string_view plain);

 private:
  void put(std::string_view bytes);

  File file_;
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> zstd_;
  std::string packed_;
  std::uint32_t blocks_ = 0;
};

/// The launches of a recording follow each other, each like a trace of its own. Moves from the start of one to that of
/// the next, and gives false if the file has none.
bool skip_launch(std::FILE* file);

class BlockReader {
 public:
  /// Checks every checksum first, so that damage near the end costs no replay.
  explicit BlockReader(File file);

  /// Nothing at the end of the file, or where it is cut. The text holds until the next call.
  std::optional<std::string_view> next();
  /// Whether the file ends right after the last block that was read.
  [[nodiscard]] bool at_end() const { return std::fgetc(file_.get()) == EOF; }

 private:
  bool get(std::string& bytes, std::size_t size);
  /// Gives the size of the block in `packed_` once it is unpacked.
  std::optional<std::uint32_t> read_packed();

  File file_;
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> zstd_;
  std::string packed_;
  std::string plain_;
  std::uint32_t blocks_ = 0;
};

} // namespace headroom::trace
