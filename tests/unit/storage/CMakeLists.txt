roce_unit_test(storage SOURCES nvme.c protocols.c LIBRARIES iwarp_scene roce_test_random)
