# The benchmarks, and the other figures in the docs. Included by tests/tests.mk.

.PHONY: figures accuracy bench

figures:
	@$(RUN) tests/bench/rig_figures.py

accuracy:
	@scripts/install-packages.sh build rig
	@$(IN_PARALLEL) $(BUILD)/gpusnoop $(BUILD)/gpusnoop-sanitized $(GUEST_PROGRAMS)
	@$(RUN) tests/bench/accuracy.py

bench:
	@scripts/install-packages.sh build bench
	@$(IN_PARALLEL) $(BUILD)/gpusnoop $(BUILD)/synthesize
	@$(RUN) tests/bench/report_speed.py

$(BUILD)/synthesize: $(call objects,plain,$(CORE_SOURCES) tests/bench/synthesize.c)
	$(CC) $(LDFLAGS) $^ $(LIBRARY_LIBS) -o $@
