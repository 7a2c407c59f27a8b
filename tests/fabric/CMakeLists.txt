set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(runs ${CMAKE_CURRENT_BINARY_DIR}/runs)

add_test(NAME fabric.simulate COMMAND ${here}/simulate ${runs} 1 --snap-length 128)
add_test(NAME fabric.remove COMMAND ${CMAKE_COMMAND} -E rm -rf ${runs})
set_tests_properties(fabric.simulate PROPERTIES FIXTURES_SETUP fabric TIMEOUT 300)
set_tests_properties(fabric.remove PROPERTIES FIXTURES_CLEANUP fabric TIMEOUT 60)

function(fabric_check name script)
  add_test(NAME fabric.${name} COMMAND ${script} $<TARGET_FILE:rocescope> ${runs} ${ARGN})
  set_tests_properties(fabric.${name} PROPERTIES FIXTURES_REQUIRED fabric TIMEOUT 300)
endfunction()

fabric_check(reports ${PROJECT_SOURCE_DIR}/tests/captures/check-reports)
fabric_check(summaries ${here}/check-summaries)
fabric_check(diff ${here}/check-diff)
foreach(view IN ITEMS all hosts hosts+counters sflow+counters each-host)
  fabric_check(causes.${view} ${here}/check-causes --view ${view})
endforeach()

# A few of the further scenarios, with other seeds and settings.
function(further_check name file seed scenarios)
  string(REPLACE ";" "," scenarios "${scenarios}")
  add_test(NAME fabric.${name} COMMAND ${here}/check-further $<TARGET_FILE:rocescope> ${seed}
           --more ${here}/${file} --only ${scenarios} --snap-length 128 ${ARGN})
  set_tests_properties(fabric.${name} PROPERTIES TIMEOUT 300)
endfunction()

further_check(further further.py 2 "colliding_streams;lossy_sender;slow_link_and_slow_receiver"
              --tap-drops 0.01 --constant-ip-id --neutral-names)
further_check(jobs further_jobs.py 3 "healthy_jitter;healthy_tree;late_rank_in_tree;rank_stops_midway"
              --nccl 2.29 --leaves 3)

# With these seeds, a receiver's tap misses all offers of an entry, and the end of a last message.
further_check(missed_entry further_jobs.py 7319 healthy_two_jobs
              --hosts-per-leaf 3 --tap-drops 0.01 --constant-ip-id)
further_check(missed_end further_jobs.py 7331 dead_host
              --hosts-per-leaf 3 --gbps 200 --tap-drops 0.01 --constant-ip-id)
# And with these, all offers of a hung job's last entry, an eighth of a small flow, and an entry's
# first offers.
further_check(missed_last_entry further_jobs.py 8100 hung_rank
              --leaves 5 --gbps 400 --nccl 2.29 --tap-drops 0.01)
further_check(missed_of_small_flow further.py 8101 dead_uplink
              --spines 3 --tap-drops 0.01 --constant-ip-id)
further_check(late_entry further_jobs.py 7323 healthy_two_jobs
              --leaves 3 --hosts-per-leaf 3 --nccl 2.29 --tap-drops 0.01 --constant-ip-id)
# Here it misses the offer of a message that comes after a timeout.
further_check(false_entry further.py 9123 lossy_uplink --leaves 3 --hosts-per-leaf 4 --tap-drops 0.01)
# Here a packet of the last operation is lost twice, so that only a timeout brings it.
further_check(lost_twice further.py 9006 lossy_host_link --gbps 400 --nccl 2.29 --tap-drops 0.01)

roce_program_tests(fabric)
