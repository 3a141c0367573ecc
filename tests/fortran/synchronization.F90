! The SYNC statements, locks, events and atomics.
module synchronization
  use iso_fortran_env
  use checks
  implicit none
  private
  public :: test_synchronization

contains

  subroutine test_synchronization()
    call sync_images_passes_a_token()
    call sync_images_covers_third_images()
    call sync_images_refuses_bad_sets()
    call sync_memory_orders_a_flag()
    call locks_exclude()
    call locks_report_their_state()
    call events_count()
    call events_cover_third_images()
    call atomics_combine()
  end subroutine

  subroutine sync_images_passes_a_token()
    integer, save :: token[*] = 0
    if (me > 1) sync images (me - 1)
    if (me < images) then
      token[me + 1] = token + me
      sync images (me + 1)
    end if
    call check(token == me * (me - 1) / 2, 'a chain of SYNC IMAGES')
    if (me == 1) then
      sync images (*)
      call check(token[images] == images * (images - 1) / 2, 'SYNC IMAGES (*)')
    else
      sync images (1)
    end if
  end subroutine

  ! Image 1 writes to image 3, and tells only image 2.
  subroutine sync_images_covers_third_images()
    integer, save :: value[*]
    integer :: round
    if (images < 3) return
    do round = 1, 20
      if (me == 1) value[3] = round
      if (me <= 2) sync images (3 - me)
      if (me == 2) call check(value[3] == round, 'a put to an image outside the image set')
      if (me <= 2) sync images (3 - me)
    end do
  end subroutine

  subroutine sync_images_refuses_bad_sets()
    character(70) :: message
    integer :: stat, twice(2)
    twice = right
    sync images (twice, stat=stat, errmsg=message)
    call check(stat > 0 .and. index(message, 'is in the image set twice') > 0, 'a repeated image')
    sync images (images + 1, stat=stat, errmsg=message)
    call check(stat > 0 .and. index(message, 'there is no image') == 1, 'an image that is not there')
    message = 'unchanged'
    sync all (stat=stat, errmsg=message)
    call check(stat == 0 .and. message == 'unchanged', 'STAT and ERRMSG of a statement that succeeds')
  end subroutine

  subroutine sync_memory_orders_a_flag()
    integer(atomic_int_kind), save :: flag[*] = 0
    integer, save :: data(5)[*]
    integer :: round, seen
    do round = 1, 5
      data(round)[right] = round
      sync memory
      call atomic_define(flag[right], round)
      do
        call atomic_ref(seen, flag)
        if (seen >= round) exit
      end do
      sync memory
      call check(data(round) == round, 'the data precedes the flag')
    end do
  end subroutine

  subroutine locks_exclude()
    type(lock_type), allocatable :: locks(:)[:]
    integer, save :: locked_count[*] = 0, critical_count[*] = 0
    integer :: round, count
    allocate (locks(2)[*])
    do round = 1, 20
      lock (locks(2)[images])
      lock (locks(1)[1])
      count = locked_count[1]
      locked_count[1] = count + 1
      unlock (locks(2)[images])
      unlock (locks(1)[1])
      critical
        count = critical_count[images]
        critical_count[images] = count + 1
      end critical
    end do
    sync all
    call check(locked_count[1] == 20 * images, 'LOCK excludes')
    call check(critical_count[images] == 20 * images, 'CRITICAL excludes')
  end subroutine

  subroutine locks_report_their_state()
    type(lock_type), save :: door[*]
    character(60) :: message
    integer :: stat
    logical :: acquired
    lock (door, acquired_lock=acquired)
    call check(acquired, 'a free lock is acquired')
    lock (door, stat=stat)
    call check(stat == stat_locked, 'STAT_LOCKED')
    sync all
    if (images > 1) then
      lock (door[right], acquired_lock=acquired)
      call check(.not. acquired, 'a lock that is held is not acquired')
      unlock (door[right], stat=stat)
      call check(stat == stat_locked_other_image, 'STAT_LOCKED_OTHER_IMAGE')
    end if
    sync all
    unlock (door)
    unlock (door, stat=stat, errmsg=message)
    call check(stat == stat_unlocked .and. message == 'the lock is not locked', 'STAT_UNLOCKED')
  end subroutine

  subroutine events_count()
    type(event_type), allocatable :: events(:)[:]
    integer :: count, stat
    allocate (events(3)[*])
    event post (events(2)[1])
    event post (events(2)[1], stat=stat)
    call check(stat == 0, 'STAT of EVENT POST')
    sync all
    call event_query(events(2), count)
    call check(count == merge(2 * images, 0, me == 1), 'EVENT_QUERY')
    if (me == 1) then
      event wait (events(2), until_count=2 * images - 1)
      call event_query(events(2), count)
      call check(count == 1, 'EVENT WAIT takes its count')
      event wait (events(2), until_count=0)
      call event_query(events(2), count)
      call check(count == 0, 'and at least one')
    end if
  end subroutine

  ! The data is on the image after the one that is told.
  subroutine events_cover_third_images()
    type(event_type), save :: ready[*]
    integer, save :: near(20)[*], far(20)[*]
    integer :: round, beyond
    beyond = modulo(right, images) + 1
    do round = 1, 20
      near(round)[right] = round
      if (round > 10) far(round)[beyond] = round
      event post (ready[right])
      event wait (ready)
      call check(near(round) == round, 'a put precedes EVENT POST')
      if (round > 10) call check(far(round)[right] == round, 'also a put to another image')
    end do
  end subroutine

  subroutine atomics_combine()
    integer(atomic_int_kind), save :: words(5)[*] = [0, 0, -1, 0, 0], tickets[*] = 0
    logical(atomic_logical_kind), save :: taken[*] = .false.
    integer :: old, stat, winners
    logical :: was_taken
    call atomic_add(words(1)[1], me)
    call atomic_or(words(2)[1], 2**me, stat)
    call atomic_and(words(3)[1], not(2**me))
    call atomic_xor(words(4)[1], 3)
    call atomic_fetch_add(tickets[images], 1, old)
    call co_sum(old)
    call check(stat == 0 .and. old == images * (images - 1) / 2, 'each image draws its own ticket')
    call atomic_cas(taken[1], was_taken, .false., .true.)
    winners = merge(0, 1, was_taken)
    call co_sum(winners)
    call check(winners == 1, 'one ATOMIC_CAS wins')

    words(5)[right] = 6
    call atomic_fetch_xor(words(5)[right], 3, old)
    call check(old == 6, 'an atomic follows a put')
    call atomic_fetch_or(words(5)[right], 8, old)
    call atomic_fetch_and(words(5)[right], 12, old)
    call atomic_add(words(5)[right], 1)
    call check(old == 13 .and. words(5)[right] == 13, 'a get follows the atomics')
    sync all
    if (me == 1) then
      call check(all(words(:4) == [images * (images + 1) / 2, 2**(images + 1) - 2, &
                                   not(2**(images + 1) - 2), 3 * modulo(images, 2)]), 'the atomics')
    end if
  end subroutine

end module
