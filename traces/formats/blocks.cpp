#include "blocks.hpp"

#include "traces/log/bytes.hpp"

#include <boost/crc.hpp>
#include <boost/endian/conversion.hpp>
#include <fmt/core.h>
#include <zstd.h>

#include <cstring>

namespace headroom::trace {
namespace {

constexpr int kWindowLog = 23;
constexpr int kLevel = 5;
constexpr std::uint32_t kLargestBlock = 64 << 20;
constexpr std::size_t kHeadBytes = 16;

std::string word(std::size_t value) {
  std::string bytes(4, '\0');
  boost::endian::store_little_u32(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<std::uint32_t>(value));
  return bytes;
}

std::uint32_t word_at(const std::string& bytes, std::size_t offset) {
  return boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(bytes.data()) + offset);
}

std::uint32_t checksum(std::string_view bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

} // namespace

File open_file(const std::filesystem::path& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode), std::fclose);
  if (!file) throw Error(std::strerror(errno));
  return file;
}

BlockWriter::BlockWriter(File file) : file_(std::move(file)), zstd_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_compressionLevel, kLevel);
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_windowLog, kWindowLog);
  put(std::string(kMagic) + word(kFormatVersion));
}

void BlockWriter::put(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() || std::fflush(file_.get()) != 0)
    throw Error(std::strerror(errno));
}

void BlockWriter::write(std::string_view plain) {
  if (plain.size() > kLargestBlock) throw Error("one call takes more than the 64 MiB that a block can hold");
  packed_.resize(ZSTD_compressBound(plain.size()) + ZSTD_CStreamOutSize());
  ZSTD_inBuffer input{plain.data(), plain.size(), 0};
  ZSTD_outBuffer output{packed_.data(), packed_.size(), 0};
  if (const std::size_t left = ZSTD_compressStream2(zstd_.get(), &output, &input, ZSTD_e_flush); left != 0)
    throw Error(fmt::format("zstd failed: {}", ZSTD_getErrorName(left)));
  packed_.resize(output.pos);
  const std::string head = word(packed_.size()) + word(plain.size()) + word(checksum(packed_));
  put(head + word(checksum(head + word(blocks_++))) + packed_);
}

bool skip_launch(std::FILE* file) {
  std::string head(kHeadBytes, '\0');
  for (auto distance = static_cast<long>(kMagic.size() + 4);; distance = word_at(head, 0)) {
    if (std::fseek(file, distance, SEEK_CUR) != 0 || std::fread(head.data(), 1, head.size(), file) != head.size())
      return false;
    if (head.starts_with(kMagic)) return std::fseek(file, -static_cast<long>(head.size()), SEEK_CUR) == 0;
  }
}

BlockReader::BlockReader(File file) : file_(std::move(file)), zstd_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  ZSTD_DCtx_setParameter(zstd_.get(), ZSTD_d_windowLogMax, kWindowLog);
  std::string start;
  if (!get(start, kMagic.size() + 4)) throw Error("it is cut short before its header ends");
  if (!start.starts_with(kMagic)) throw Error("it does not start as a trace does");
  if (const std::uint32_t version = word_at(start, kMagic.size()); version < 1 || version > kFormatVersion)
    throw Error(fmt::format("it has format version {}, and this release reads versions 1 to {}{}", version,
                            kFormatVersion, version > kFormatVersion ? ": it takes a newer headroom" : ""));
  const long first_block = std::ftell(file_.get());
  while (read_packed()) {
  }
  blocks_ = 0;
  if (std::fseek(file_.get(), first_block, SEEK_SET) != 0) throw Error(std::strerror(errno));
}

bool BlockReader::get(std::string& bytes, std::size_t size) {
  bytes.resize(size);
  const bool whole = std::fread(bytes.data(), 1, size, file_.get()) == size;
  if (std::ferror(file_.get()) != 0) throw Error(std::strerror(errno));
  return whole;
}

// The lengths have a checksum of their own, which tells one that lies from a file that is cut.
std::optional<std::uint32_t> BlockReader::read_packed() {
  std::string head;
  if (!get(head, kHeadBytes) || head.starts_with(kMagic)) return std::nullopt;
  if (checksum(head.substr(0, 12) + word(blocks_++)) != word_at(head, 12))
    throw Error(fmt::format("it is damaged: the lengths of block {} do not match their checksum", blocks_));
  if (word_at(head, 0) > ZSTD_compressBound(kLargestBlock) || word_at(head, 4) > kLargestBlock)
    throw Error(fmt::format("the length of block {} is above the limit of 64 MiB", blocks_));
  if (!get(packed_, word_at(head, 0))) return std::nullopt;
  if (checksum(packed_) != word_at(head, 8))
    throw Error(fmt::format("it is damaged: block {} does not match its checksum", blocks_));
  return word_at(head, 4);
}

std::optional<std::string_view> BlockReader::next() {
  const std::optional<std::uint32_t> size = read_packed();
  if (!size) return std::nullopt;
  plain_.resize(std::size_t{*size} + 1); // The spare byte shows a block that is longer than it says.
  ZSTD_inBuffer input{packed_.data(), packed_.size(), 0};
  ZSTD_outBuffer output{plain_.data(), plain_.size(), 0};
  if (const std::size_t code = ZSTD_decompressStream(zstd_.get(), &output, &input); ZSTD_isError(code) != 0)
    throw Error(fmt::format("block {} cannot be unpacked: {}", blocks_, ZSTD_getErrorName(code)));
  if (output.pos != *size || input.pos != input.size)
    throw Error(fmt::format("block {} does not have the length that it states", blocks_));
  return std::string_view(plain_.data(), *size);
}

} // namespace headroom::trace
