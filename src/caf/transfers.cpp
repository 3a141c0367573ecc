#include "caf/transfers.hpp"

#include <numeric>
#include <vector>

#include "caf/buffer.hpp"
#include "caf/convert.hpp"
#include "caf/error.hpp"

namespace pgas::caf {
namespace {

using Reach = Address::Reach;

bool have_one_shape(const Section& one, const Section& other) noexcept {
  return std::ranges::equal(one.axes(), other.axes(), {}, &Axis::count, &Axis::count);
}

// A section that is not mapped overlaps no mapped one, as it is in another process.
bool overlap(const Section& one, const Section& other) noexcept {
  return one.origin.is_mapped() && other.origin.is_mapped() && one.range().overlaps(other.range());
}

using Dimensions = std::array<shmemx_dimension, kMaxRank>;

Dimensions dimensions_of(const Section& dest, const Section& source) noexcept {
  Dimensions dimensions;
  std::ranges::transform(dest.axes(), source.axes(), dimensions.begin(),
                         [](const Axis& to, const Axis& from) {
                           return shmemx_dimension{to.count, to.stride, from.stride};
                         });
  return dimensions;
}

// A section as a list of equal pieces, which are whole elements unless a stride forbids that.
struct Pieces {
  explicit Pieces(const Section& section) : bytes(section.type.bytes) {
    for (const Axis& axis : section.axes()) bytes = std::gcd(bytes, axis.stride);
    const auto unit = static_cast<ptrdiff_t>(bytes);
    const auto lowest = static_cast<ptrdiff_t>(section.range().begin -
                                               reinterpret_cast<uintptr_t>(section.origin.pointer));
    base = section.origin.pointer + lowest;

    indices.resize(section.bytes() / bytes);
    size_t filled = section.type.bytes / bytes;
    std::iota(indices.begin(), indices.begin() + static_cast<ptrdiff_t>(filled),
              static_cast<size_t>(-lowest / unit));
    // Each axis repeats the list so far. The first copy is changed last, as the others read it.
    for (const Axis& axis : section.axes()) {
      for (size_t i = axis.count; i-- > 0;) {
        const auto step = static_cast<size_t>(axis.offset(i) / unit);
        for (size_t k = 0; k < filled; ++k) indices[i * filled + k] = indices[k] + step;
      }
      filled *= axis.count;
    }
  }

  size_t bytes;
  std::byte* base;
  std::vector<size_t> indices;
};

// A message about private memory holds a Section, then its vector subscripts, then any elements.
std::vector<std::byte> describe(const Section& section, Bytes elements = {}) {
  std::vector<std::byte> message(bytes_of(section).begin(), bytes_of(section).end());
  const auto append = [&](Bytes part) { message.insert(message.end(), part.begin(), part.end()); };
  for (const Axis& axis : section.axes()) {
    append({axis.vector, axis.count * static_cast<size_t>(axis.vector_kind)});
  }
  append(elements);
  return message;
}

std::pair<Section, const std::byte*> parse(const pgas_message& request) noexcept {
  Section section = *static_cast<const Section*>(request.payload);
  const std::byte* next = static_cast<const std::byte*>(request.payload) + sizeof section;
  for (Axis& axis : section.axes()) {
    if (axis.vector != nullptr) axis.vector = next;
    next += axis.count * static_cast<size_t>(axis.vector_kind);
  }
  return {section, next};
}

void serve_write(const pgas_message& request) {
  const auto [section, elements] = parse(request);
  copy_mapped(section, section.packed(elements, section.type));
}

void serve_read(Messages& messages, const pgas_message& request) {
  const Section section = parse(request).first;
  Buffer elements(section.bytes());
  copy_mapped(section.packed(elements.data(), section.type), section);
  messages.reply(request, {}, {elements.data(), section.bytes()});
}

Section raw_bytes(Address start, size_t bytes) noexcept {
  return {start, {Type::Category::kDerived, 0, bytes}};
}

}  // namespace

Transfers::Transfers(Messages& messages, Ordering& ordering)
    : messages_(messages),
      ordering_(ordering),
      write_private_(messages.add(serve_write)),
      read_private_(
          messages.add([this](const pgas_message& request) { serve_read(messages_, request); })) {}

void Transfers::assign(const Section& whole_dest, const Section& whole_source) {
  if (whole_dest.is_scalar() && whole_source.is_scalar() && whole_dest.type == whole_source.type &&
      (whole_dest.origin.is_mapped() || whole_source.origin.is_mapped())) {
    return copy(whole_dest, whole_source);
  }
  const size_t count = whole_dest.size();
  if (!whole_source.is_scalar() && whole_source.size() != count) {
    throw Error("the variable has {} elements, but the expression has {}", count,
                whole_source.size());
  }
  if (whole_dest.bytes() == 0) return;
  const Section dest = whole_dest.squeezed();
  const Section source = whole_source.squeezed();
  if (dest.type == source.type && have_one_shape(dest, source) &&
      (dest.origin.is_mapped() || source.origin.is_mapped()) && !overlap(dest, source)) {
    return copy(dest, source);
  }

  Buffer original(source.bytes());
  if (source.bytes() != 0) read(original.data(), source);
  const bool converts = dest.type != source.type;
  Buffer converted(converts ? source.size() * dest.type.bytes : 0);
  if (converts) convert(converted.data(), dest.type, original.data(), source.type, source.size());
  const std::byte* values = converts ? converted.data() : original.data();
  if (source.size() == count) return write(dest, values);

  Section spread = dest.packed(values, dest.type);
  for (Axis& axis : spread.axes()) axis.stride = 0;
  if (dest.origin.is_mapped()) return copy_mapped(dest, spread);
  Buffer repeated(dest.bytes());
  read(repeated.data(), spread);
  write(dest, repeated.data());
}

void Transfers::put(Address dest, const void* source, size_t bytes) {
  if (dest.reach == Reach::kMapped) return copy_scalar(dest.pointer, source, bytes);
  if (dest.reach == Reach::kPrivate) {
    return write(raw_bytes(dest, bytes), static_cast<const std::byte*>(source));
  }
  ordering_.write(dest.pe, Range::at(dest.pointer, bytes),
                  [&] { shmem_putmem(dest.pointer, source, bytes, dest.pe); });
}

void Transfers::get(void* dest, Address source, size_t bytes) {
  if (source.reach == Reach::kMapped) return copy_scalar(dest, source.pointer, bytes);
  if (source.reach == Reach::kPrivate) {
    return read(static_cast<std::byte*>(dest), raw_bytes(source, bytes));
  }
  ordering_.before_read(source.pe, Range::at(source.pointer, bytes));
  shmem_getmem(dest, source.pointer, bytes, source.pe);
}

void Transfers::copy(const Section& dest, const Section& source) {
  const bool puts = !dest.origin.is_mapped();
  const Section& far = puts ? dest : source;
  const Section& near = puts ? source : dest;
  if (far.origin.reach != Reach::kPrivate && far.is_contiguous() && near.is_contiguous()) {
    return puts ? put(dest.origin, source.origin.pointer, dest.bytes())
                : get(dest.origin.pointer, source.origin, dest.bytes());
  }
  if (far.origin.is_mapped()) return copy_mapped(dest, source);
  if (near.is_contiguous()) {
    return puts ? write(dest, source.origin.pointer) : read(dest.origin.pointer, source);
  }
  // Packing here gives the network long blocks wherever the far side has them.
  Buffer packed(near.bytes());
  read(packed.data(), source);
  write(dest, packed.data());
}

void Transfers::write(const Section& dest, const std::byte* packed) {
  const Section source = dest.packed(packed, dest.type);
  const int pe = dest.origin.pe;
  const Reach reach = dest.origin.reach;
  if (reach == Reach::kMapped) return copy_mapped(dest, source);
  if (reach == Reach::kPrivate) {
    return messages_.post({pe, write_private_, {}, describe(dest, {packed, dest.bytes()})});
  }
  if (dest.is_contiguous()) return put(dest.origin, packed, dest.bytes());
  ordering_.write(pe, dest.range(), [&] {
    if (dest.has_vector()) {
      const Pieces pieces(dest);
      shmemx_scatter(pieces.base, packed, pieces.indices.data(), pieces.indices.size(),
                     pieces.bytes, dest.origin.pe, nullptr);
    } else {
      shmemx_put_strided(dest.origin.pointer, packed, dest.type.bytes,
                         dimensions_of(dest, source).data(), static_cast<int>(dest.axes().size()),
                         dest.origin.pe, nullptr);
    }
  });
}

void Transfers::read(std::byte* packed, const Section& source) {
  const Section dest = source.packed(packed, source.type);
  const auto [pointer, pe, reach] = source.origin;
  if (reach == Reach::kMapped) return copy_mapped(dest, source);
  if (reach == Reach::kPrivate) {
    messages_.call({pe, read_private_, {}, describe(source)}, {packed, source.bytes()});
    return;
  }
  if (source.is_contiguous()) return get(packed, source.origin, source.bytes());
  ordering_.before_read(pe, source.range());
  if (source.has_vector()) {
    const Pieces pieces(source);
    shmemx_gather(packed, pieces.base, pieces.indices.data(), pieces.indices.size(), pieces.bytes,
                  pe, nullptr);
  } else {
    shmemx_get_strided(packed, pointer, source.type.bytes, dimensions_of(dest, source).data(),
                       static_cast<int>(source.axes().size()), pe, nullptr);
  }
}

}  // namespace pgas::caf
