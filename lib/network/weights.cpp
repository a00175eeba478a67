#include "network/weights.h"

#include <zlib.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <system_error>

#include "core/message.h"
#include "network/built_in.h"

namespace costvol::network {
namespace {

static_assert(std::endian::native == std::endian::little, "the file is used as it is");

constexpr std::string_view kMagic = "costvol weights\n";
constexpr std::uint32_t kVersion = 1;
// Within these, no sum or product overflows 32 bits.
constexpr std::int32_t kLargestBias = 1 << 24;
constexpr float kLargestScale = 16;

struct Header {
  char magic[16];
  std::uint32_t version;
  std::uint32_t components;
  std::uint32_t layers;
  std::uint32_t checksum;
};

// Where a layer's parts start in the file. Its shape comes first.
struct Record {
  Record(std::size_t start, const LayerShape& shape)
      : biases(start + sizeof shape),
        scales(biases + sizeof(std::int32_t) * shape.outputs),
        weights(scales + sizeof(float) * shape.outputs),
        end(weights + sizeof(std::int32_t) * shape.groups() * shape.quads_per_group()) {}

  std::size_t biases;
  std::size_t scales;
  std::size_t weights;
  std::size_t end;
};

template <class T>
T read_at(std::string_view bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

// One byte more than weights have is enough to refuse a file, however large it is.
std::string read_start(const std::string& path, std::size_t count) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(count, '\0');
  if (!file || file.read(bytes.data(), static_cast<std::streamsize>(count)).bad())
    fail<FileError>(path, ": ", std::generic_category().message(errno));
  bytes.resize(file.gcount());
  return bytes;
}

}  // namespace

void check_weights(std::string_view bytes, Task task, const std::string& name) {
  const auto require = [&](bool holds, const auto&... cause) {
    if (!holds) fail<FileError>(name, ": ", cause...);
  };
  require(bytes.starts_with(kMagic), "it is not a file of costvol's weights");
  require(bytes.size() >= sizeof(Header), "the weights are cut short");
  const auto header = read_at<Header>(bytes, 0);
  require(header.version == kVersion, "the weights have version ", header.version,
          ", and this costvol reads version ", kVersion);
  const Task other = task == Task::stereo ? Task::flow : Task::stereo;
  require(header.components != static_cast<std::uint32_t>(other), "the weights are for ",
          name_of(other), ", not for ", name_of(task));

  const std::vector<LayerShape> shapes = layer_shapes(task);
  const char* const foreign = "the weights are for a network of another shape";
  require(header.components == static_cast<std::uint32_t>(task) && header.layers == shapes.size(),
          foreign);
  const std::string_view body = bytes.substr(sizeof header);
  const bool is_intact =
      crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()) == header.checksum;
  require(is_intact, "the weights are damaged or cut short, as their checksum differs");

  std::size_t start = sizeof header;
  for (const LayerShape& shape : shapes) {
    const Record record(start, shape);
    require(record.end <= bytes.size() && std::memcmp(&bytes[start], &shape, sizeof shape) == 0,
            foreign);
    for (int i = 0; i < shape.outputs; ++i) {
      const auto bias = read_at<std::int32_t>(bytes, record.biases + sizeof(std::int32_t) * i);
      const auto scale = read_at<float>(bytes, record.scales + sizeof(float) * i);
      require(bias >= -kLargestBias && bias <= kLargestBias && scale >= 0 && scale <= kLargestScale,
              "a bias or a scale is out of bounds");
    }
    start = record.end;
  }
  require(start == bytes.size(), foreign);
}

Weights::Weights(const Context& context, Task task, const std::filesystem::path& path) {
  std::string_view bytes = built_in_weights(task);
  std::string loaded;
  if (!path.empty()) {
    loaded = read_start(path.string(), bytes.size() + 1);
    check_weights(loaded, task, path.string());
    bytes = loaded;
  }
  const auto* file = reinterpret_cast<const std::uint8_t*>(bytes.data());
  if (!path.empty() || context.device().is_cuda()) {
    memory_ = copy_to(context, ConstView(file, {std::ssize(bytes)}), context.device());
    file = static_cast<const std::uint8_t*>(memory_.data());
  }

  std::size_t start = sizeof(Header);
  for (const LayerShape& shape : layer_shapes(task)) {
    const Record record(start, shape);
    layers_.push_back({shape, reinterpret_cast<const std::int32_t*>(file + record.biases),
                       reinterpret_cast<const float*>(file + record.scales),
                       reinterpret_cast<const std::int32_t*>(file + record.weights)});
    start = record.end;
  }
}

}  // namespace costvol::network
