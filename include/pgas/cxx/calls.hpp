// post and rpc: an invocation, and what becomes of its result.
#pragma once

#include <pgas/am.h>

#include <exception>
#include <memory>
#include <string>
#include <type_traits>
#include <variant>

#include "archives.hpp"
#include "error.hpp"
#include "future.hpp"
#include "invocation.hpp"
#include "promise.hpp"

namespace pgas {
namespace detail {

class PostOutcome {
 public:
  PostOutcome(int source, Reader& /*in*/) noexcept : source_(source) {}

  void returned(const auto&... /*result*/) const noexcept {}
  [[noreturn]] void threw(const std::exception_ptr& exception) const noexcept {
    fail("pgas::post",
         "a function from PE " + std::to_string(source_) + " threw: " + describe(exception));
  }

 private:
  int source_;
};

}  // namespace detail

/// Has a PE run `function(arguments...)`, and does not wait for it.
///
/// The target runs functions one at a time, and those from one PE in the order of their sending. It
/// runs them inside progress(), a future's waits, collective calls, and the C calls that run
/// handlers. quiesce() waits until all have run. This call itself may wait for room at the target,
/// and then runs the functions that arrive meanwhile.
///
/// The function may post, start an rpc(), use pointers and atomics, and wait for a transfer. The
/// job ends with a message if it waits for anything else, makes a collective call, or throws.
///
/// @param pe The target, which may be the caller. A number that is out of range ends the job.
/// @param function A lambda without captures, a plain function, or an object that can be sent.
/// @param arguments Values that are copied before the call returns. They may be trivially copyable
///   values, standard strings and containers, pairs, tuples, optionals, variants, or objects with a
///   member such as `void serialize(auto& archive) { archive(first, second); }`. A span arrives as
///   a vector, and a string view as a string. A raw pointer to data does not compile.
/// @ingroup cxx
template <class Function, class... Arguments>
void post(int pe, const Function& function, const Arguments&... arguments) {
  detail::invoke_on<detail::PostOutcome>("pgas::post", pe, std::monostate(), function,
                                         arguments...);
}

namespace detail {

// A pointer that may be sent, because it is used only once it is back on this PE.
template <class T>
class Token {
 public:
  explicit Token(T* object) noexcept : object_(object) {}
  T* operator->() const noexcept { return object_; }

 private:
  T* object_;
};

// A reply carries no type information, so this interface decodes it as the rpc's result type.
struct ReplyReceiver {
  virtual void receive(Reader& in) noexcept = 0;
  virtual void receive_error(const remote_error& error) noexcept = 0;

 protected:
  ~ReplyReceiver() = default;
};

template <class T>
struct Reply final : Promise<T>, ReplyReceiver {
  void receive(Reader& in) noexcept override {
    try {
      if constexpr (!std::is_void_v<T>) this->value.emplace(in.read<T>());
    } catch (...) {
      this->set_exception(std::current_exception());
    }
    this->finish();
  }

  void receive_error(const remote_error& error) noexcept override {
    this->set_exception(std::make_exception_ptr(error));
    this->finish();
  }
};

inline void handle_reply(const pgas_message* message, void* /*user*/) noexcept {
  Reader in(message->payload, message->bytes);
  in.read<Token<ReplyReceiver>>()->receive(in);
}

class RpcOutcome {
 public:
  RpcOutcome(int source, Reader& in) : source_(source), token_(in.read<Token<ReplyReceiver>>()) {}

  void returned(const auto&... result) const {
    Writer message;
    message(token_);
    (write_argument(message, result), ...);
    send("pgas::rpc", source_, runtime.reply_handler, message);
  }

  void threw(const std::exception_ptr& exception) const noexcept {
    const remote_error error = as_remote_error(exception);
    post(source_, deliver_error, token_, error.pe(), std::string(error.what()));
  }

 private:
  static void deliver_error(Token<ReplyReceiver> token, int pe, const std::string& what) {
    token->receive_error(remote_error(pe, what));
  }

  int source_;
  Token<ReplyReceiver> token_;
};

template <class T>
struct Awaited : std::type_identity<Sent<T>> {};
template <class T>
struct Awaited<future<T>> : Awaited<T> {};

// Void for a function that cannot be called, so that invoke_on's static_assert reports the error.
template <class... Values>
struct RpcResult : std::type_identity<void> {};
template <class... Values>
requires Callable<Values...>
struct RpcResult<Values...> : Awaited<Returned<Values...>> {
};

}  // namespace detail

/// Has a PE run `function(arguments...)`, and returns a future of the result.
///
/// The parameters, and the rules for the function, are those of post(). If the function returns a
/// future, the reply waits until that is ready.
///
/// @return A future of the function's result, which must be of a type that can be sent. If the
/// function throws, future::get() throws a remote_error.
///
/// @code{.cpp}
/// pgas::future<int> answer = pgas::rpc(0, [](int x) { return x + pgas::my_pe(); }, 42);
/// assert(answer.get() == 42);
/// @endcode
/// @ingroup cxx
template <class Function, class... Arguments>
auto rpc(int pe, const Function& function, const Arguments&... arguments)
    -> future<typename detail::RpcResult<Function, Arguments...>::type> {
  using Result = typename detail::RpcResult<Function, Arguments...>::type;
  auto reply = std::make_unique<detail::Reply<Result>>();
  const detail::Token<detail::ReplyReceiver> token(reply.get());
  detail::invoke_on<detail::RpcOutcome>("pgas::rpc", pe, token, function, arguments...);
  return future<Result>(reply.release());
}

}  // namespace pgas
