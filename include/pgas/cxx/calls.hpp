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

// Has `pe` run function(arguments...), with copies of them. An exception there ends the job.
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

// How a reply, which names no function, finds the type of its result.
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

// Void for a function that cannot be called, so that the compiler gets as far as saying so.
template <class... Values>
struct RpcResult : std::type_identity<void> {};
template <class... Values>
requires Callable<Values...>
struct RpcResult<Values...> : Awaited<Returned<Values...>> {
};

}  // namespace detail

// As post, but the future gets what the function returns, or a remote_error for what it throws.
// If the function returns a future, the reply waits for that.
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
