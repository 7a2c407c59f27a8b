pkg_check_modules(MODEL_PCAP REQUIRED IMPORTED_TARGET libpcap)

roce_unit_test(model
  SOURCES counts.c evidence.c findings.c frames.c link.c model.c requester.c responder.c
          scenario.c test_model.c trial.c work.c
  LIBRARIES roce_engine roce_test_support roce_test_random PkgConfig::MODEL_PCAP)
