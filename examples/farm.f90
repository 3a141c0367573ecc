! Two teams work on two questions at once. Team 1 counts the primes up to a limit, and team 2 finds
! the longest Collatz sequence that starts there or below. Tasks take very different times, so the
! images of a team draw them from a counter on their leader. Each result goes to the leader, with an
! event that announces it.
!
!   oshfort -O2 farm.f90 -o farm && oshrun -n 4 ./farm [LIMIT]
program farm
  use iso_fortran_env, only: event_type, int64, lock_type, team_type
  implicit none

  integer, parameter :: primes = 1, collatz = 2, numbers_per_task = 100
  integer :: next_task[*] = 1
  type(lock_type) :: counter_lock[*]
  type(event_type) :: arrived[*]
  integer, allocatable :: results(:)[:]
  integer :: answer[*]
  type(team_type) :: team
  integer :: limit, tasks, question, leader, own_part, longest

  if (num_images() < 2) error stop 'farm: two teams need at least two images'
  limit = argument(default=200000)
  tasks = (limit - 1) / numbers_per_task + 1
  allocate (results(tasks)[*])

  ! The odd images form team 1, which image 1 leads, and the even ones team 2.
  question = 2 - modulo(this_image(), 2)
  leader = question
  form team (question, team)

  call work()
  if (this_image() == leader) then
    event wait (arrived, until_count=tasks)
    answer = merge(sum(results), maxval(results), question == primes)
  end if

  ! As a check, each team also combines what its images have found.
  change team (team)
    if (question == primes) call co_sum(own_part)
    if (question == collatz) call co_max(own_part)
    if (this_image() == 1 .and. own_part /= answer) error stop 'farm: a result was lost'
  end team

  sync all
  if (this_image() == 1) then
    longest = answer[collatz]
    print '(3(a, i0), a)', 'Up to ', limit, ' there are ', answer, &
      ' primes, and the longest Collatz sequence has ', longest, ' steps.'
  end if

contains

  subroutine work()
    integer :: task, result
    own_part = 0
    do
      lock (counter_lock[leader])
      task = next_task[leader]
      next_task[leader] = task + 1
      unlock (counter_lock[leader])
      if (task > tasks) exit
      result = solve(task)
      results(task)[leader] = result
      event post (arrived[leader])
      own_part = merge(own_part + result, max(own_part, result), question == primes)
    end do
  end subroutine

  integer function solve(task)
    integer, intent(in) :: task
    integer :: first, n
    first = (task - 1) * numbers_per_task + 1
    solve = 0
    do n = first, first + min(numbers_per_task - 1, limit - first)
      if (question == collatz) then
        solve = max(solve, collatz_steps(n))
      else if (is_prime(n)) then
        solve = solve + 1
      end if
    end do
  end function

  logical function is_prime(n)
    integer, intent(in) :: n
    integer :: divisor
    is_prime = .false.
    do divisor = 2, int(sqrt(dble(n)))
      if (modulo(n, divisor) == 0) return
    end do
    is_prime = n > 1
  end function

  integer function collatz_steps(start)
    integer, intent(in) :: start
    integer(int64) :: n
    n = start
    collatz_steps = 0
    do while (n /= 1)
      n = merge(n / 2, 3 * n + 1, modulo(n, 2_int64) == 0)
      collatz_steps = collatz_steps + 1
    end do
  end function

  integer function argument(default)
    integer, intent(in) :: default
    character(20) :: text
    integer :: status
    argument = default
    if (command_argument_count() == 0) return
    call get_command_argument(1, text)
    read (text, *, iostat=status) argument
    if (status /= 0 .or. argument < 1) error stop 'usage: farm [LIMIT], with a limit above 0'
  end function

end program
