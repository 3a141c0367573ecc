#pragma once

namespace pgas {

// A FIFO of objects that it does not own, linked through their member `next`. It never allocates.
template <class T>
class IntrusiveQueue {
 public:
  bool empty() const noexcept { return front_ == nullptr; }
  T& front() const noexcept { return *front_; }

  void push(T& item) noexcept {
    item.next = nullptr;
    (empty() ? front_ : back_->next) = &item;
    back_ = &item;
  }

  T& pop() noexcept {
    T& item = *front_;
    front_ = item.next;
    return item;
  }

 private:
  T* front_ = nullptr;
  T* back_ = nullptr;
};

}  // namespace pgas
