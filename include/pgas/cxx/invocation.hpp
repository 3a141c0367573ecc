// Sends a function with its arguments, and runs it where it arrives.
//
// A message is the name of a serve() instance, which knows the types, and then the values.
#pragma once

#include <pgas/am.h>

#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "archives.hpp"
#include "codecs.hpp"
#include "function_name.hpp"
#include "future.hpp"
#include "runtime.hpp"

namespace pgas::detail {

[[noreturn, gnu::cold]] inline void refuse_send(const char* call, int pe,
                                                pgas_status status) noexcept {
  require_pe(call, pe);
  fail(call, pgas_status_text(status));
}

inline void require_sent(const char* call, int pe, pgas_status status) noexcept {
  if (status != PGAS_OK) refuse_send(call, pe, status);
}

inline void send(const char* call, int pe, int handler, const Writer& message) noexcept {
  const auto bytes = message.bytes();
  require_sent(call, pe,
               pgas_am_send(runtime.channel, pe, handler, nullptr, 0, bytes.data(), bytes.size()));
}

// An argument's claim lasts from the sending of a call until the call has finished, so that the
// object can wait for the calls that use it. Only containers have one. It precedes the arguments,
// so a serialize function that throws can neither leave one behind nor hide one.
template <class T>
struct Claim {
  static void write(Writer& /*out*/, const auto& /*argument*/) noexcept {}
  static void begin(const auto& /*argument*/) noexcept {}
  explicit Claim(Reader& /*in*/) noexcept {}
};

template <class... Values>
void write_claimed(Writer& out, const Values&... values) {
  (Claim<Sent<Values>>::write(out, values), ...);
  (write_argument(out, values), ...);
  (Claim<Sent<Values>>::begin(values), ...);
}

// What a function gets for an argument of type T.
template <class T>
using Received = decltype(std::declval<Reader&>().read<Sent<T>>());

// The first value is the function, and the rest are its arguments.
template <class... Values>
concept Callable = std::is_invocable<Received<Values>...>::value;

template <class... Values>
using Returned = typename std::invoke_result<Received<Values>...>::type;

template <class... Values>
decltype(auto) run(std::tuple<Values...>& values) {
  const auto invoke = [](auto&&... all) -> decltype(auto) {
    return std::invoke(std::forward<decltype(all)>(all)...);
  };
  return std::apply(invoke, std::move(values));
}

// Holds the arguments until the function's future is ready, as a coroutine may refer to them.
template <class Outcome, class Claims, class Values>
future<> run_and_await(Outcome outcome, Claims /*claims*/, Values values) {
  try {
    auto result = run(values);
    if constexpr (std::is_void_v<decltype(result.get())>) {
      co_await result;
      outcome.returned();
    } else {
      const auto value = co_await result;
      outcome.returned(value);
    }
  } catch (...) {
    outcome.threw(std::current_exception());
  }
}

// `Outcome` is told what the function has returned or thrown.
template <class Outcome, class... Values>
void serve(int source, const std::byte* start, size_t bytes) noexcept {
  using Result = Returned<Values...>;
  Reader in(start, bytes);
  const Outcome outcome(source, in);
  [[maybe_unused]] std::tuple<Claim<Values>...> claims{Claim<Values>(in)...};
  try {
    std::tuple<Received<Values>...> values{in.read<Values>()...};
    if constexpr (kIsA<Result, future>) {
      static_cast<void>(run_and_await(outcome, std::move(claims), std::move(values)));
    } else if constexpr (std::is_void_v<Result>) {
      run(values);
      outcome.returned();
    } else {
      outcome.returned(run(values));
    }
  } catch (...) {
    outcome.threw(std::current_exception());
  }
}

inline void handle_call(const pgas_message* message, void* /*user*/) noexcept {
  using Server = void(int, const std::byte*, size_t);
  Reader in(message->payload, message->bytes);
  Server* server = in.read<Server*>();
  const size_t rest = message->bytes - sizeof(FunctionName);
  server(message->source, in.take(rest), rest);
}

// `ticket` is for the Outcome to read. The first value is the function.
template <class Outcome, class... Values>
void invoke_on(const char* call, int pe, const auto& ticket, const Values&... values) {
  if constexpr (Callable<Values...>) {
    static const FunctionName server(&serve<Outcome, Sent<Values>...>);
    Writer message;
    message(server, ticket);
    write_claimed(message, values...);
    send(call, pe, runtime.call_handler, message);
  } else {
    static_assert(kNever<Values...>,
                  "pgas: the function cannot be called with these arguments. It gets copies, so "
                  "take each by value or by const reference. With a per_pe<T>, take a T& first");
  }
}

}  // namespace pgas::detail
