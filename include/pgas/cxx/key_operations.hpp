// The operations on a key of a map or a set, from the caller to the owner's table.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "by_owner.hpp"
#include "hash.hpp"
#include "shard.hpp"

namespace pgas::detail {

// How a key is passed, sent and looked up.
template <class K>
struct KeyTraits {
  using Parameter = const K&;
  using Arrived = K;

  static void write(Writer& out, const K& key) { out(key); }
  static K read(Reader& in) { return in.read<K>(); }
};

// No std::string is made until the key turns out to be new, and a short length takes one byte.
template <>
struct KeyTraits<std::string> {
  using Parameter = std::string_view;
  using Arrived = std::string_view;

  static void write(Writer& out, std::string_view key) {
    out(static_cast<uint8_t>(std::min<size_t>(key.size(), UINT8_MAX)));
    if (key.size() >= UINT8_MAX) out(key.size());
    if (!key.empty()) out.append(key.data(), key.size());
  }
  static std::string_view read(Reader& in) {
    size_t length = in.read<uint8_t>();
    if (length == UINT8_MAX) length = in.read<size_t>();
    return {reinterpret_cast<const char*>(in.take(length)), length};
  }
};

template <class K>
using KeyParameter = typename KeyTraits<K>::Parameter;

// ---- Changes ----

// Each gets the owner's table, a hint for it, the key and its own arguments. It may move from the
// last two.

struct Insert {
  void operator()(auto& table, auto hint, auto& key, auto&&... value) const {
    table.try_emplace(hint, std::move(key), decltype(value)(value)...);
  }
};

struct InsertOrAssign {
  template <class K, class V>
  void operator()(Table<K, V>& table, auto hint, auto& key, std::type_identity_t<V>&& value) const {
    const auto [entry, is_new] = table.try_emplace(hint, std::move(key), std::move(value));
    if (!is_new) entry.second = std::move(value);  // NOLINT(bugprone-use-after-move)
  }
};

struct Erase {
  void operator()(auto& table, auto hint, const auto& key) const { table.erase(hint.hash, key); }
};

struct Update {
  template <class K, class V, class Function, class... Arguments>
  void operator()(Table<K, V>& table, auto hint, auto& key, Function&& function,
                  Arguments&&... arguments) const {
    auto& entry = table.try_emplace(hint, std::move(key)).first;
    if constexpr (std::is_invocable_v<Function, V&, Arguments...>) {
      run(std::forward<Function>(function), entry.second, std::forward<Arguments>(arguments)...);
    } else if constexpr (std::is_invocable_v<Function, const K&, V&, Arguments...>) {
      run(std::forward<Function>(function), entry.first, entry.second,
          std::forward<Arguments>(arguments)...);
    } else {
      static_assert(kNever<Function>,
                    "pgas: the function of an update cannot be called with these arguments. It "
                    "takes a V&, or a const K& and a V&, and then copies of the arguments");
    }
  }

  template <class... Values>
  static void run(Values&&... values) {
    static_assert(
        !kIsA<typename std::invoke_result<Values...>::type, future>,
        "pgas: the function of an update may not be a coroutine, as its value may be gone "
        "when it resumes. It may start one, and give that copies");
    std::invoke(std::forward<Values>(values)...);
  }
};

// A change with arguments of the given types, as a record in a batch.
template <class K, class V, class Change, class... Arguments>
class ChangeRecord {
 public:
  static void send(const char* call, Shard<K, V>& shard, KeyParameter<K> key,
                   const auto&... arguments) {
    const uint64_t hash = hash_of(key);
    shard.template append<&serve>(call, shard.owner_of(hash), [&](Writer& out) {
      out(static_cast<uint32_t>(hash));
      KeyTraits<K>::write(out, key);
      write_claimed(out, arguments...);
    });
  }

  explicit ChangeRecord(Reader& in)
      : hint_{in.read<uint32_t>()},
        key_(KeyTraits<K>::read(in)),
        claims_{Claim<Arguments>(in)...},
        arguments_{in.read<Arguments>()...} {}

 private:
  using Hint = typename Table<K, V>::Hint;
  using Claims = std::tuple<Claim<Arguments>...>;
  using Values = std::tuple<Received<Arguments>...>;

  // Records are read in groups, so that the cache misses of a group overlap. A run that
  // erases uses no hints, so none is stale.
  static void serve(Batcher& owner, int source, Reader& in, uint32_t count) {
    constexpr size_t kGroup = std::clamp<size_t>(4096 / sizeof(ChangeRecord), 1, 32);
    auto& shard = static_cast<Shard<K, V>&>(owner);
    Table<K, V>& table = shard.table();
    std::array<std::optional<ChangeRecord>, kGroup> records;
    for (size_t left = count; left != 0;) {
      const std::span group = std::span(records).first(std::min(left, kGroup));
      left -= group.size();
      for (auto& record : group) table.prefetch_bucket(record.emplace(in).hint_.hash);
      for (auto& record : group) record->hint_ = table.prefetch_entry(record->hint_.hash);
      for (auto& record : group) {
        if (auto* queue = shard.queue_for_change(record->hint_.hash, record->key_)) [[unlikely]] {
          static_cast<void>(apply_later(table, {queue}, source, record->hint_.hash,
                                        K(std::move(record->key_)), std::move(record->claims_),
                                        std::move(record->arguments_)));
        } else {
          apply(table, record->hint_, record->key_, record->arguments_);
        }
      }
    }
  }

  static void apply(Table<K, V>& table, Hint hint, auto& key, Values& arguments) {
    std::apply([&](auto&&... each) { Change()(table, hint, key, decltype(each)(each)...); },
               std::move(arguments));
  }

  [[gnu::noinline]] static future<> apply_later(Table<K, V>& table, typename Shard<K, V>::Turn turn,
                                                int source, uint32_t hash, K key, Claims /*claims*/,
                                                Values arguments) {
    co_await turn;
    try {
      apply(table, {hash}, key, arguments);
    } catch (...) {
      Shard<K, V>::fail_on(source, std::current_exception());
    }
  }

  Hint hint_;
  typename KeyTraits<K>::Arrived key_;
  Claims claims_;
  Values arguments_;
};

// ---- Questions ----

// `Answer` is bool for whether a key is there, or std::optional<V> for its value.
template <class K, class V, class Answer>
class Question {
 public:
  static future<Answer> ask(const char* call, Shard<K, V>& shard, K key) {
    const uint64_t hash = hash_of(key);
    auto reply = shard.ask(call, shard.owner_of(hash), &answer, StateOf<Shard<K, V>>{shard},
                           static_cast<uint32_t>(hash), key);
    const ContainerClaim claim(shard);
    co_return co_await reply;
  }

  static future<std::vector<Answer>> ask_for_all(const char* call, Shard<K, V>& shard,
                                                 auto&& keys) {
    struct Group {
      std::vector<size_t> positions;
      std::vector<K> keys;
    };
    ByOwner<Group> groups;
    size_t count = 0;
    for (auto&& given : keys) {
      K key(given);
      Group& group = groups[shard.owner_of(hash_of(key))];
      group.positions.push_back(count++);
      group.keys.push_back(std::move(key));
    }
    std::vector<Reply> replies;
    for (auto& [rank, group] : groups) {
      replies.push_back({std::move(group.positions),
                         shard.ask(call, rank, &answer_all, StateOf<Shard<K, V>>{shard},
                                   std::exchange(group.keys, {}))});
    }
    return collect(shard, count, std::move(replies));
  }

 private:
  using Turn = typename Shard<K, V>::Turn;

  struct Reply {
    std::vector<size_t> positions;
    future<std::vector<Answer>> answers;
  };

  static future<std::vector<Answer>> collect(Shard<K, V>& shard, size_t count,
                                             std::vector<Reply> replies) {
    const ContainerClaim claim(shard);
    std::vector<Answer> all(count);
    for (Reply& reply : replies) {
      std::vector<Answer> answers = co_await reply.answers;
      for (size_t each = 0; each < answers.size(); ++each) {
        all[reply.positions[each]] = std::move(answers[each]);
      }
    }
    co_return all;
  }

  static Answer look_up(Shard<K, V>& shard, uint32_t hash, const K& key) {
    const auto* entry = shard.table().find(hash, key);
    if constexpr (std::is_same_v<Answer, bool>) {
      return entry != nullptr;
    } else {
      return entry != nullptr ? Answer(std::in_place, entry->second) : std::nullopt;
    }
  }

  // The caller holds the lock, and so does whoever resumes this.
  static future<Answer> look_up_in_turn(Shard<K, V>& shard, uint32_t hash, const K& key) {
    co_await Turn{shard.queue_for_reading(hash, key)};
    co_return look_up(shard, hash, key);
  }

  static future<Answer> answer(Shard<K, V>& shard, uint32_t hash, const K& key) {
    co_await Turn{shard.queue_for_arrival()};
    future<Answer> result;
    {
      const auto lock = shard.enter();
      result = look_up_in_turn(shard, hash, key);
    }
    co_return co_await result;
  }

  static future<std::vector<Answer>> answer_all(Shard<K, V>& shard, const std::vector<K>& keys) {
    co_await Turn{shard.queue_for_arrival()};
    std::vector<Answer> answers(keys.size());
    std::vector<std::pair<size_t, future<Answer>>> late;
    {
      const auto lock = shard.enter();
      for (size_t each = 0; each < keys.size(); ++each) {
        const auto hash = static_cast<uint32_t>(hash_of(keys[each]));
        if (shard.queue_for_reading(hash, keys[each]) != nullptr) {
          late.emplace_back(each, look_up_in_turn(shard, hash, keys[each]));
        } else {
          answers[each] = look_up(shard, hash, keys[each]);
        }
      }
    }
    for (auto& waiting : late) answers[waiting.first] = co_await waiting.second;
    co_return answers;
  }
};

}  // namespace pgas::detail
