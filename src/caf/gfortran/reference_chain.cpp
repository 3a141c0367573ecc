#include "caf/gfortran/reference_chain.hpp"

#include <utility>

namespace pgas::caf::gfortran {
namespace {

using Mode = Step::Mode;

// The pointers and descriptors that were last read from other nodes. Their owners may not change
// them while this image uses them, so each stays true until the segment ends.
class RemoteDescriptors {
 public:
  const Descriptor& read(Address where, size_t bytes, Descriptor& room) {
    if (!Ordering::in_main_thread()) {
      image().transfers.get(&room, where, bytes);
      return room;
    }
    const uintptr_t word = reinterpret_cast<uintptr_t>(where.pointer) / sizeof(void*);
    Entry& entry = entries_[(word + static_cast<uintptr_t>(where.pe) * 31) % entries_.size()];
    const Key key{image().ordering.segment(), where.pointer, where.pe, bytes};
    if (entry.key != key) {
      image().transfers.get(&entry.descriptor, where, bytes);
      entry.key = key;
    }
    return entry.descriptor;
  }

 private:
  struct Key {
    bool operator==(const Key&) const = default;

    uint64_t segment;
    const std::byte* address;
    int pe;
    size_t bytes;
  };
  struct Entry {
    Key key;
    Descriptor descriptor;
  };

  std::array<Entry, 127> entries_;  // A prime, as descriptors are evenly spaced.
};

RemoteDescriptors remote_descriptors;

// The pointer of a scalar is read as the start of a descriptor.
const Descriptor& read_variable(Address where, size_t rank, Descriptor& room) {
  if (where.is_mapped()) return *reinterpret_cast<const Descriptor*>(where.pointer);
  return remote_descriptors.read(where, rank == 0 ? sizeof(void*) : Descriptor::bytes_for(rank),
                                 room);
}

void require_in_bounds(ptrdiff_t subscript, const Descriptor::Dimension& bounds, size_t dimension) {
  if (subscript >= bounds.lower && subscript <= bounds.upper) [[likely]]
    return;
  throw Error("subscript {} is outside the bounds {}:{} of dimension {} on the selected image",
              subscript, bounds.lower, bounds.upper, dimension + 1);
}

void subscript_described(Section& section, const Step& step, const Descriptor& array) {
  section.type.bytes = step.item_bytes != 0 ? step.item_bytes : array.element_bytes;
  const ptrdiff_t unit = std::max(array.span, static_cast<ptrdiff_t>(section.type.bytes));
  for (size_t i = 0, rank = step.rank(); i < rank; ++i) {
    const Descriptor::Dimension& bounds = array.all_dimensions[i];
    const Step::Subscript& given = step.array.subscripts[i];
    const Mode mode = step.array.modes[i];
    const ptrdiff_t stride = bounds.stride * unit;
    ptrdiff_t first = 0;
    if (mode == Mode::kElement) {
      first = given.triplet.first;
      require_in_bounds(first, bounds, i);
    } else if (mode == Mode::kVector) {
      section.add_axis(given.vector.size, stride, given.vector.values, given.vector.kind);
      const Axis& axis = section.axes().back();
      for (size_t k = 0; k < axis.count; ++k) require_in_bounds(axis.subscript(k), bounds, i);
    } else {
      const bool has_first = mode == Mode::kTriplet || mode == Mode::kFromFirst;
      const bool has_last = mode == Mode::kTriplet || mode == Mode::kUpToLast;
      first = has_first ? given.triplet.first : bounds.lower;
      const size_t count =
          triplet_count(first, has_last ? given.triplet.last : bounds.upper, given.triplet.step);
      section.add_axis(count, given.triplet.step * stride);
      if (count != 0) {
        require_in_bounds(first, bounds, i);
        require_in_bounds(first + static_cast<ptrdiff_t>(count - 1) * given.triplet.step, bounds,
                          i);
      }
    }
    section.origin = section.origin + (first - bounds.lower) * stride;
  }
}

void subscript_static(Section& section, const Step& step) {
  section.type.bytes = step.item_bytes;
  const auto unit = static_cast<ptrdiff_t>(step.item_bytes);
  for (size_t i = 0, rank = step.rank(); i < rank; ++i) {
    const auto& [first, last, stride] = step.array.subscripts[i].triplet;
    section.origin = section.origin + first * unit;
    if (step.array.modes[i] != Mode::kElement) {
      section.add_axis(triplet_count(first, last, stride), stride * unit);
    }
  }
}

bool selects_all(const Step& step) noexcept {
  for (size_t i = 0, rank = step.rank(); i < rank; ++i) {
    if (step.array.modes[i] != Mode::kAll || step.array.subscripts[i].triplet.step != 1)
      return false;
  }
  return true;
}

}  // namespace

size_t Step::rank() const noexcept {
  return static_cast<size_t>(std::ranges::find(array.modes, Mode::kEnd) - array.modes.begin());
}

Referent follow(const Token& token, int pe, const Step* chain, BasicType type, int kind) {
  Referent referent;
  const Address start = token.address_on(pe);
  Section& section = referent.section.emplace(start, type_of(type, kind, token.element_bytes));
  bool is_in_the_coarray = true;
  Descriptor room;
  for (const Step* step = chain; step != nullptr; step = step->next) {
    if (step->kind == Step::Kind::kStaticArray) {
      subscript_static(section, *step);
      continue;
    }
    if (step->kind == Step::Kind::kDescribedArray) {
      if (token.variable == nullptr) {
        throw Error(
            "gfortran does not pass the bounds of an assumed-shape coarray with components");
      }
      subscript_described(section, *step, token.bounds());
      continue;
    }

    const Address object = section.origin;
    section.origin = object + step->component.offset;
    section.type.bytes = step->item_bytes;
    const bool is_array = step->next != nullptr && step->next->kind == Step::Kind::kDescribedArray;
    if (!is_array && step->component.token_offset == 0) continue;

    if (std::exchange(is_in_the_coarray, false)) {
      token.require_within(start, Range::at(section.origin.pointer, sizeof(void*)));
    }
    if (!is_array && step->item_bytes == 0 && type == BasicType::kCharacter) {
      throw Error("gfortran does not say how long a character component of deferred length is");
    }
    const Step& last = is_array ? *step->next : *step;
    const size_t rank = is_array ? last.rank() : 0;
    if (pe == image().pe && last.next == nullptr && (!is_array || selects_all(last))) {
      referent.allocatable = {
          section.origin.pointer,
          reinterpret_cast<void**>(object.pointer + step->component.token_offset), rank,
          last.item_bytes};
    }
    const Descriptor& variable = read_variable(section.origin, rank, room);
    if (variable.data == nullptr) {
      referent.section.reset();
      return referent;
    }
    section.origin = image().heaps.follow(variable.data, pe);
    if (is_array) subscript_described(section, last, variable);
    step = &last;
  }
  if (is_in_the_coarray && section.bytes() != 0) token.require_within(start, section.range());
  return referent;
}

}  // namespace pgas::caf::gfortran
