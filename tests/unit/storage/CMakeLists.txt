roce_unit_test(storage SOURCES files.c hosts.c nvme.c protocols.c tail.c
               LIBRARIES iwarp_scene roce_test_random)
