// Hashes a key of any type that can be sent. All PEs get the same result, as they run one build.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>

#include "codecs.hpp"
#include "error.hpp"
#include "function_name.hpp"

namespace pgas::detail {

// The finalizer of SplitMix64. std::hash of a number is the number, and so keeps any pattern.
constexpr uint64_t mix(uint64_t bits) noexcept {
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

template <class T>
uint64_t hash_of(const T& key);

// An archive, so that a serialize function can list a key's members.
class HashArchive {
 public:
  void operator()(const auto&... members) { ((hash_ = mix(hash_ + 1) ^ hash_of(members)), ...); }
  uint64_t hash() const noexcept { return hash_; }

 private:
  uint64_t hash_ = 0;
};

template <class Derived>
struct AnyBaseOf {
  template <class Base>
  requires std::is_base_of_v<Base, Derived> &&(!std::is_same_v<Base, Derived>)operator Base() const;
};

// 0 for a type that structured bindings cannot take apart, and SIZE_MAX for more than six.
template <class T>
constexpr size_t member_count() noexcept {
  // clang-format off
  if constexpr (!std::is_aggregate_v<T> || requires { T{AnyBaseOf<T>()}; }) return 0;
  else if constexpr (requires { T{{}, {}, {}, {}, {}, {}, {}}; }) return SIZE_MAX;
  else if constexpr (requires { T{{}, {}, {}, {}, {}, {}}; }) return 6;
  else if constexpr (requires { T{{}, {}, {}, {}, {}}; }) return 5;
  else if constexpr (requires { T{{}, {}, {}, {}}; }) return 4;
  else if constexpr (requires { T{{}, {}, {}}; }) return 3;
  else if constexpr (requires { T{{}, {}}; }) return 2;
  else return requires { T{{}}; } && !std::is_empty_v<T> ? 1 : 0;
  // clang-format on
}

// A struct's bytes will not do if it has padding, or a floating-point zero of either sign.
template <class T>
void list_members(const T& key, HashArchive& archive) {
  constexpr size_t kCount = member_count<T>();
  // clang-format off
  if constexpr (kCount == 1) { const auto& [a] = key; archive(a); }
  else if constexpr (kCount == 2) { const auto& [a, b] = key; archive(a, b); }
  else if constexpr (kCount == 3) { const auto& [a, b, c] = key; archive(a, b, c); }
  else if constexpr (kCount == 4) { const auto& [a, b, c, d] = key; archive(a, b, c, d); }
  else if constexpr (kCount == 5) { const auto& [a, b, c, d, e] = key; archive(a, b, c, d, e); }
  else if constexpr (kCount == 6) { const auto& [a, b, c, d, e, f] = key; archive(a, b, c, d, e, f); }
  // clang-format on
  else {
    static_assert(
        std::is_empty_v<T>,
        "pgas: this key cannot be hashed. Specialize std::hash for it, or give it a member "
        "such as: void serialize(auto& archive) { archive(first, second); }");
  }
}

// Equal keys get equal hashes, all of whose bits are well spread.
template <class T>
uint64_t hash_of(const T& key) {
  HashArchive archive;
  if constexpr (std::is_function_v<std::remove_pointer_t<T>>) {
    archive(FunctionName(key));  // Its address differs between PEs.
  } else if constexpr (std::is_default_constructible_v<std::hash<T>>) {
    return mix(std::hash<T>{}(key));
  } else if constexpr (SelfDescribing<T>) {
    Codec<T>::visit(archive, const_cast<T&>(key));
  } else if constexpr (requires { typename T::hasher; }) {
    uint64_t sum = 0;  // Equal unordered containers may list their elements in different orders.
    for (const auto& element : key) sum += hash_of(element);
    archive(sum);
  } else if constexpr (std::ranges::range<const T>) {
    for (const auto& element : key) archive(element);
  } else if constexpr (kIsA<T, std::pair> || kIsA<T, std::tuple>) {
    std::apply(archive, key);
  } else if constexpr (kIsA<T, std::optional>) {
    if (key) archive(*key);
  } else if constexpr (kIsA<T, std::variant>) {
    archive(key.index());
    std::visit(archive, key);
  } else if constexpr (std::has_unique_object_representations_v<T>) {
    archive(std::string_view(reinterpret_cast<const char*>(std::addressof(key)), sizeof key));
  } else if constexpr (requires { key.real(), key.imag(); }) {
    archive(key.real(), key.imag());
  } else {
    list_members(key, archive);
  }
  return mix(archive.hash());
}

}  // namespace pgas::detail
