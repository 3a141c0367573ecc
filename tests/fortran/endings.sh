#!/usr/bin/env bash
# How jobs end when images stop, fail or crash.
source "$(dirname -- "$0")/common.sh"

run stop
expect 3 'STOP 3' $'finished\n*finished'
run end
expect 0
run fail
expect 0 $'finished\nfinished'
run stop_in_team
expect 0 'STOP early' $'finished\n*finished'
run stop_in_write
expect 4 'STOP 4'
run stop_unnoticed
expect 1 "pgas: image [13]: SYNC ALL: image 2 has stopped?  called $(at stop_unnoticed)"
run crash
expect 134

cd "$scratch"
run error_stop unit
expect 7 'ERROR STOP 7'
[[ $(<unit) == written ]] || complain "another image's unit was not flushed"

exit $((failures > 0))
