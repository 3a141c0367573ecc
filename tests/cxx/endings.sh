#!/usr/bin/env bash
# An exception or a misuse ends the job, with a message that names the PE, the call and the cause.
#
#   endings.sh OSHRUN ENDINGS ENDINGS_WITHOUT_RDYNAMIC
set -euo pipefail
oshrun=$1 program=$2
source "$(dirname -- "$0")/expect_ending.sh"

# expect SCENARIO STATUS PATTERN
expect() { expect_ending "$2" "$3" "$1"; }

expect uncaught 1 'pgas: PE 1: uncaught exception: boom'
expect throw_a_number 1 'PE 1: uncaught exception: something that is not a std::exception'
expect terminate 134 'terminate called without an active exception'
expect caught_outside_the_job 3 'caught boom'
expect caught_inside_the_job 1 'PE 1: waiting for other PEs: *destroyed a collective object: boom'
expect caught_before_finalize 1 'PE 1: waiting for other PEs: *destroyed a collective object'
expect caught_and_ignored 1 'PE 1: waiting for other PEs: *destroyed a collective object'
expect message_after_unwinding 1 'PE 1: waiting for other PEs: this PE cannot go on'
expect throw_in_operator 1 'pgas::team::reduce: the operator threw: boom'
expect throw_in_scan 1 'PE 1: pgas::team::inclusive_scan: the operator threw: boom'
expect throw_in_serialize 1 'PE 1: pgas::team::broadcast: serializing a value threw: boom'
expect throw_in_deserialize 1 'PE 1: pgas::team::broadcast: deserializing a value threw: boom'

expect throw_in_rpc 1 'PE 1: uncaught exception: boom (thrown on PE 2)'
expect throw_in_post 1 'PE 2: pgas::post: a function from PE 1 threw: boom'
expect throw_in_posted_coroutine 1 'PE 2: pgas::post: a function from PE 1 threw: boom (thrown on PE 0)'
expect drop_pending_error 1 'PE 1: pgas::future: destroyed without get(), which would throw: boom'
expect drop_ready_error 1 'PE 1: pgas::future: destroyed without get(), which would throw: boom'
expect get_twice 1 'PE 1: pgas::future::get: the future is empty'
expect then_of_nothing 1 'PE 1: pgas::future::then: the future is empty'
expect join_twice 1 'PE 1: pgas::when_all: the future is empty'
expect drop_joined_error 1 'PE 1: pgas::future: destroyed without get(), which would throw: boom'

expect wait_in_then 1 'PE 1: pgas::future::get: *nor may a coroutine'
expect wait_in_function 1 'PE 2: pgas::future::get: a function run by rpc or post may not wait'
expect wait_after_resuming 1 'PE 1: pgas::future::wait: *nor may a coroutine'
expect quiesce_in_function 1 'PE 2: pgas::quiesce: a function run by rpc or post may not wait'

expect early_return 1 'PE 2: pgas::team::reduce: PE 1 is destroying its pgas::job, but this PE is not'
expect different_sizes 1 'is making a symmetric of [08] bytes, but this PE is making a symmetric of [08]'
expect different_types 1 'is making a per_pe<@(int|char)>, but this PE is making a per_pe<'
expect different_orders 1 'is destroying per_pe number [01], but this PE is destroying per_pe number'

expect bad_root 1 'pgas::team::gather: root 3 is out of range: the team has ranks 0 to 2'
expect few_to_scatter 1 "PE 1: pgas::team::scatter: the number of values is 2, but the team's size is 3"
expect many_to_exchange 1 'PE 1: pgas::team::all_to_all: the number of values is 4'
expect no_member_gathers 1 'PE 1: pgas::team::allgather: this PE is not a member of the team'
expect all_receive 1 'pgas::team::@(gather: PE 2 is in *scatter|scatter: PE 0 is in *gather)'
expect different_roots 1 'pgas::team::gather: PE [01] passes root [01], but this PE passes [01]'
expect different_values 1 'pgas::team::allgather: PE [01] passes another type than this PE'
PGAS_CHECK=yes expect barrier_or_gather 1 'pgas::team::@(barrier: PE 0 is in *gather|gather: PE 1 is in *barrier)'
PGAS_CHECK=yes expect different_operands 1 'pgas::team::reduce: PE [01] passes another type'
PGAS_CHECK=yes expect absent_member 1 'deadlock*in pgas::team::allgather at *endings'

expect bad_pe 1 'PE 1: pgas::rpc: PE 3 is out of range: the job has PEs 0 to 2'
expect bad_pe_of_symmetric 1 'PE 1: pgas::symmetric::on: PE -1 is out of range'
expect null_function 1 'PE 1: pgas::rpc or pgas::post: a function pointer is null'
expect null_ptr 1 'PE 1: shmem_putmem: dest'
expect private_address 1 'PE 1: pgas::ptr: the address is not in memory that other PEs can reach'
expect no_member 1 'PE 1: pgas::team::barrier: this PE is not a member of the team'
expect too_many_objects 1 'pgas::per_pe: at most 4096 can exist at once'
expect library_on_one_pe 1 'PE 2: pgas::rpc or pgas::post: *a library that this one has not loaded'
expect no_job 1 'pgas: PE [012]: pgas::post: no pgas::job exists'

expect global_exit 5 ''
expect two_jobs 0 ''
expect static_job 0 'all arrived'

program=$3
expect library_on_one_pe 1 'PE 1: pgas::rpc: no pgas::job exists*-rdynamic'

exit "$failures"
