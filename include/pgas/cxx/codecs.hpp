// Which types can be sent to another PE, and how.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "archives.hpp"
#include "error.hpp"
#include "function_name.hpp"

namespace pgas::detail {

template <class T, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

// ---- Plain types, and those that are refused ----

template <class T>
concept Pointer = std::is_pointer_v<T> || std::is_member_pointer_v<T>;

template <class T>
concept PointerInDisguise = std::ranges::borrowed_range<T> || std::ranges::view<T> ||
    kIsA<T, std::reference_wrapper> || kIsA<T, std::initializer_list> || requires {
  typename T::iterator_category;
};

// Detects a lambda with captures by its deleted assignment, as C++ has no direct test for one.
template <class T>
concept Closure = std::is_move_constructible_v<T> && !std::is_move_assignable_v<T>;

template <class T>
struct Codec {
  static constexpr bool kBitwise =
      std::is_trivially_copyable_v<T> && !Pointer<T> && !PointerInDisguise<T> && !Closure<T>;

  static void write(Writer& out, const T& value) {
    if constexpr (kBitwise) {
      if constexpr (!std::is_empty_v<T>) out.append(std::addressof(value), sizeof value);
    } else if constexpr (Pointer<T>) {
      static_assert(kNever<T>,
                    "pgas: a raw pointer means nothing on another PE. Send the value, a "
                    "std::string, a std::span or a pgas::ptr");
    } else if constexpr (PointerInDisguise<T>) {
      static_assert(kNever<T>,
                    "pgas: a view, iterator or reference means nothing on another PE. Send a "
                    "container that owns the elements");
    } else if constexpr (Closure<T>) {
      static_assert(kNever<T>,
                    "pgas: a lambda that captures cannot be sent, nor can a struct with a const or "
                    "reference member. Start the lambda with [], and pass what it needs as "
                    "arguments");
    } else {
      static_assert(kNever<T>,
                    "pgas: this type cannot be sent. Give it a member such as: void "
                    "serialize(auto& archive) { archive(first, second); }");
    }
  }

  static T read(Reader& in) {
    if constexpr (kBitwise) {
      std::array<std::byte, sizeof(T)> bytes{};
      if constexpr (!std::is_empty_v<T>) std::memcpy(&bytes, in.take(sizeof(T)), sizeof(T));
      return std::bit_cast<T>(bytes);
    } else {
      std::abort();  // Never runs: a static_assert in write() has refused the type.
    }
  }
};

template <class T>
concept Bitwise = Codec<T>::kBitwise;

template <class Function>
requires std::is_function_v<Function>
struct Codec<Function*> {
  static void write(Writer& out, Function* function) { out(FunctionName(function)); }
  static Function* read(Reader& in) { return in.read<FunctionName>().resolve<Function>(); }
};

// ---- The program's own types ----

template <class T>
concept WithSerializeMember = requires(T& value, Writer& out) {
  value.serialize(out);
};
template <class T>
concept SelfDescribing = WithSerializeMember<T> || requires(T& value, Writer& out) {
  serialize(out, value);
};

template <SelfDescribing T>
struct Codec<T> {
  // One function serves both directions, so it cannot take a const object.
  static void write(Writer& out, const T& value) { visit(out, const_cast<T&>(value)); }
  static T read(Reader& in) {
    T value{};
    visit(in, value);
    return value;
  }

  static void visit(auto& archive, T& value) {
    if constexpr (WithSerializeMember<T>) {
      value.serialize(archive);
    } else {
      serialize(archive, value);
    }
  }
};

// ---- The standard library's ----

template <class T>
concept StandardContainer = !SelfDescribing<T> && std::ranges::forward_range<T> && requires {
  typename T::allocator_type;
};

template <class T>
concept WithStatefulOrder = requires {
  typename T::key_compare;
}
&&!std::is_empty_v<typename T::key_compare>;

template <StandardContainer T>
struct Codec<T> {
  static_assert(!WithStatefulOrder<T>,
                "pgas: a comparator with state cannot be sent, and the copy would have another "
                "order. Send the elements in a std::vector");

  using Element = typename T::value_type;
  static constexpr bool kOneBlock = std::ranges::contiguous_range<T> && Bitwise<Element> &&
                                    std::is_default_constructible_v<Element>;

  // Also takes a view of the same elements.
  static void write(Writer& out, const auto& elements) {
    const auto count = static_cast<size_t>(std::ranges::distance(elements));
    out(count);
    if constexpr (kOneBlock) {
      if (count != 0) out.append(std::ranges::data(elements), count * sizeof(Element));
    } else {
      for (const Element& element : elements) out(element);
    }
  }

  static T read(Reader& in) {
    const auto count = in.read<size_t>();
    if constexpr (std::is_same_v<T, std::string>) {
      return T(reinterpret_cast<const char*>(in.take(count)), count);
    } else if constexpr (kOneBlock) {
      const std::byte* block = in.take(count * sizeof(Element));
      T elements;
      elements.resize(count);
      if (count != 0) std::memcpy(elements.data(), block, count * sizeof(Element));
      return elements;
    } else {
      // Construction from a range is the only way of filling that all containers share.
      std::vector<Element> elements;
      elements.reserve(count);
      while (elements.size() < count) elements.push_back(in.read<Element>());
      if constexpr (std::is_same_v<T, std::vector<Element>>) {
        return elements;
      } else {
        return T(std::move_iterator(elements.begin()), std::move_iterator(elements.end()));
      }
    }
  }
};

template <class T, class... Parts>
struct TupleCodec {
  static void write(Writer& out, const T& parts) { std::apply(out, parts); }
  // Braces, unlike parentheses, read from left to right.
  static T read([[maybe_unused]] Reader& in) { return T{in.read<Parts>()...}; }
};

template <class... Parts>
struct Codec<std::tuple<Parts...>> : TupleCodec<std::tuple<Parts...>, Parts...> {};

template <class First, class Second>
struct Codec<std::pair<First, Second>> : TupleCodec<std::pair<First, Second>, First, Second> {};

template <class T, size_t Count>
requires(!Bitwise<T>) struct Codec<std::array<T, Count>> {
  static void write(Writer& out, const std::array<T, Count>& elements) {
    for (const T& element : elements) out(element);
  }
  static std::array<T, Count> read(Reader& in) {
    std::array<T, Count> elements{};
    for (T& element : elements) in(element);
    return elements;
  }
};

template <class T>
struct Codec<std::optional<T>> {
  static void write(Writer& out, const std::optional<T>& value) {
    out(value.has_value());
    if (value) out(*value);
  }
  static std::optional<T> read(Reader& in) {
    if (!in.read<bool>()) return std::nullopt;
    return std::optional<T>(std::in_place, in.read<T>());
  }
};

template <class... Choices>
struct Codec<std::variant<Choices...>> {
  using Variant = std::variant<Choices...>;

  static void write(Writer& out, const Variant& value) {
    out(value.index());
    std::visit(out, value);
  }
  static Variant read(Reader& in) { return read_choice<0>(in, in.read<size_t>()); }

  template <size_t Index>
  static Variant read_choice(Reader& in, size_t chosen) {
    if constexpr (Index + 1 < sizeof...(Choices)) {
      if (chosen != Index) return read_choice<Index + 1>(in, chosen);
    }
    using Choice = std::variant_alternative_t<Index, Variant>;
    return Variant(std::in_place_index<Index>, in.read<Choice>());
  }
};

// ---- Arguments and results. One that is a view arrives as a container. ----

template <class T>
struct OwnerOf : std::decay<const T> {};
template <size_t Length>
struct OwnerOf<char[Length]> : std::type_identity<std::string> {};
template <>
struct OwnerOf<std::string_view> : std::type_identity<std::string> {};
template <class T, size_t Extent>
struct OwnerOf<std::span<T, Extent>> : std::type_identity<std::vector<std::remove_cv_t<T>>> {};

template <class T>
using Sent = typename OwnerOf<std::remove_cvref_t<T>>::type;

template <class T>
void write_argument(Writer& out, const T& argument) {
  if constexpr (std::is_array_v<T> && std::is_same_v<Sent<T>, std::string>) {
    const std::string_view text(argument, sizeof argument);
    Codec<std::string>::write(out, text.substr(0, text.find('\0')));
  } else {
    Codec<Sent<T>>::write(out, argument);
  }
}

}  // namespace pgas::detail
