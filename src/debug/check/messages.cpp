// Tagged messages that nobody receives.
#include "core/error.hpp"
#include "debug/check/checks.hpp"

namespace pgas::debug {
namespace {

class Messages final : public Mode {
 public:
  explicit Messages(int pe) : pe_(pe) {}

  void never_received(size_t messages, const pgas_receipt& first) override {
    report(pe_,
           fmt::format("{}: warning: {} never received; the first has tag {} and {} bytes, "
                       "and is from PE {}",
                       CallFrame::current()->call(),
                       messages == 1 ? "1 message was" : fmt::format("{} messages were", messages),
                       first.tag, first.bytes, first.source));
  }

 private:
  int pe_;
};

}  // namespace

std::unique_ptr<Mode> check_messages(const JobParts& parts) {
  return std::make_unique<Messages>(parts.router.pe());
}

}  // namespace pgas::debug
