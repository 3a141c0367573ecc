#!/usr/bin/env bash
# Errors, deadlocks, profiles and traces are in Fortran's terms.
source "$(dirname -- "$0")/common.sh"

run bad_image
expect 1 "pgas: image 2: coindexed assignment: there is no image 4: the team has images 1 to 3?  called $(at bad_image)"
run out_of_bounds
expect 1 "pgas: image 2: coindexed reference: a subscript is out of bounds*$(at out_of_bounds)"
run get_unallocated
expect 1 "image 2: coindexed reference: a component is not allocated or not associated on image 3*$(at get_unallocated)"
run --check put_unallocated
expect 1 'a component is not allocated or not associated'
run unequal
expect 1 "ALLOCATE: image ? executes ALLOCATE of 4? bytes, but image ? executes ALLOCATE of 4? bytes*$(at unequal)"
run different_statements
expect 1 'image 2 executes CO_SUM of 4 bytes' 'executes SYNC ALL'
run unlocked
expect 1 "pgas: image 2: UNLOCK: the lock is not locked*$(at unlocked)"
run undefined_team
expect 1 'pgas: image 2: SYNC TEAM: no FORM TEAM has defined the team variable'
run component_section
expect 1 'pgas: image 2: CO_SUM: gfortran does not say which part of each element'

run --check deadlock
expect 1 'deadlock: every image waits' \
  "image 1  waits in EVENT WAIT $(at waits_for_event), for an EVENT POST" \
  "image 2  waits in SYNC IMAGES $(at waits_for_image), for image 1" \
  "image 3  waits in SYNC ALL $(at last_sync), for images 1, 2"
run waits_for_the_ended
expect 1 'images 1, 3  wait in STOP at *, for the other images to end' \
  "image 2      waits in EVENT WAIT $(at waits_for_the_ended)"

run --shuffle=1 no_sync_memory
expect 99 'the flag came first'

run --profile="$scratch/profile.html" --trace="$scratch/trace.json" correct
expect 0
# Each of the three images executes five, and a statement counts once.
output=$(<"$scratch/profile.html")
expect 0 '>SYNC IMAGES</td>*%</td><td>15</td>' '>coindexed assignment</td>'
output=$(<"$scratch/trace.json")
expect 0 '"SYNC IMAGES"' '"coindexed assignment"'

exit $((failures > 0))
