# make bench runs every benchmark. Each prints its figures beside their baselines and targets.
# BENCH_ARGS narrows bench-service, as in: make bench-service BENCH_ARGS='sqlite batches'

BENCHMARKS := bench-design bench-scheduler bench-service bench-recommender bench-findings \
	bench-model bench-schedules bench-crowd bench-pools bench-parsers \
	bench-scale bench-paper bench-real bench-answers bench-threshold bench-gauntlet

.PHONY: bench bench-service bench-parsers

# One at a time, whatever -j says, since they would disturb each other.
bench:
	@.ci/install-packages build test servers bench
	@$(MAKE) --no-print-directory -s -j$(JOBS) all
	@$(MAKE) --no-print-directory -s -j1 $(BENCHMARKS)

$(BUILD)/bench/sqlite_inserts: $(BUILD)/obj/tests/bench/sqlite_inserts.o
	$(call link,-lsqlite3)

bench-service: all $(BUILD)/bench/sqlite_inserts
	@.ci/install-packages test servers bench
	PYTHONPATH=tests BLINDPICK_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -B \
		tests/bench/service_speed.py $(BENCH_ARGS)

$(BUILD)/bench/parsers: $(BUILD)/obj/tests/bench/parsers.o $(BUILD)/obj/tests/bench/timing.o \
		$(BUILD)/lib/unit-support.a $(DESIGN) $(ESTIMATE) $(SHARED)
	$(call link,)

bench-parsers: $(BUILD)/bench/parsers
	$<
