// Carries values of any type that can be sent between the members of a collective call.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "archives.hpp"
#include "codecs.hpp"
#include "collective_call.hpp"

namespace pgas::detail {

template <class T>
void pack(const CollectiveCall& call, Writer& out, const T& value) noexcept {
  call.guard("serializing a value", [&] { write_argument(out, value); });
}

template <class T>
T unpack(const CollectiveCall& call, std::span<const std::byte> bytes) noexcept {
  return call.guard("deserializing a value",
                    [&] { return Reader(bytes.data(), bytes.size()).read<T>(); });
}

// A string or vector of plain elements. It travels from and to its own memory, unserialized.
template <class T>
concept Block = StandardContainer<T> && Codec<T>::kOneBlock;

// What would arrive if this PE sent the value to itself.
template <class T>
Sent<T> local_copy(const CollectiveCall& call, const T& value) noexcept {
  // A container of elements that cannot be copied claims that it can, so only these are trusted.
  if constexpr (std::is_same_v<T, Sent<T>> && (Bitwise<Sent<T>> || Block<Sent<T>>)) {
    return value;
  } else if constexpr (Block<Sent<T>> && !std::is_array_v<T>) {
    return Sent<T>(value.begin(), value.end());
  } else {
    Writer out;
    pack(call, out, value);
    return unpack<Sent<T>>(call, out.bytes());
  }
}

// A value on its way to a member. It must stay unchanged until the destructor has returned.
class Parcel {
 public:
  template <class T>
  Parcel(const CollectiveCall& call, int to, const T& value) noexcept
      : send_(call, to, bytes_of(call, value)) {}

  template <class T>
  static T receive(const CollectiveCall& call, int from) noexcept {
    if constexpr (Block<T>) {
      T elements;
      call.receive(from, [&](size_t size) {
        elements.resize(size / sizeof(typename T::value_type));
        return std::as_writable_bytes(std::span(elements));
      });
      return elements;
    } else {
      Writer in;
      call.receive_into(from, in);
      return unpack<T>(call, in.bytes());
    }
  }

 private:
  template <class T>
  std::span<const std::byte> bytes_of(const CollectiveCall& call, const T& value) noexcept {
    if constexpr (Block<Sent<T>>) {
      return std::as_bytes(std::span(value.data(), value.size()));
    } else {
      pack(call, packed_, value);
      return packed_.bytes();
    }
  }

  Writer packed_;
  CollectiveCall::Send send_;
};

// A bundle is a series of records, each a size and then a serialized value. So the inner members of
// a tree can join and divide bundles without deserializing them.
template <class T>
void add_record(const CollectiveCall& call, Writer& bundle, const T& value) noexcept {
  const size_t start = bundle.bytes().size();
  bundle.extend(sizeof(size_t));
  pack(call, bundle, value);
  const size_t size = bundle.bytes().size() - start - sizeof(size_t);
  std::memcpy(&bundle.bytes()[start], &size, sizeof size);
}

class Records {
 public:
  explicit Records(std::span<const std::byte> bundle) : bundle_(bundle) {
    while (starts_.back() < bundle.size()) {
      size_t size = 0;
      std::memcpy(&size, &bundle[starts_.back()], sizeof size);
      starts_.push_back(starts_.back() + sizeof size + size);
    }
  }

  // The bundle of the records from `first` up to, but without, `end`.
  std::span<const std::byte> slice(int first, int end) const noexcept {
    const size_t start = starts_[static_cast<size_t>(first)];
    return bundle_.subspan(start, starts_[static_cast<size_t>(end)] - start);
  }

  template <class T>
  T read(const CollectiveCall& call, int index) const noexcept {
    return unpack<T>(call, slice(index, index + 1).subspan(sizeof(size_t)));
  }

 private:
  std::span<const std::byte> bundle_;
  std::vector<size_t> starts_{0};
};

}  // namespace pgas::detail
