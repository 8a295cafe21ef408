# make bench-findings      measures the false alarms and the power of the findings
# make bench-recommender   times the recommender where teams, kernels or held rewards are large
# make bench-scale         measures audits, reports, histories, runs and replays that are large,
#                          and every feature at three sizes

.PHONY: bench-findings bench-recommender bench-scale

$(BUILD)/bench/findings: $(BUILD)/obj/tests/bench/findings.o $(BUILD)/lib/unit-support.a \
		$(DESIGN) $(ESTIMATE) $(SHARED)
	$(call link,)

bench-findings: $(BUILD)/bench/findings
	$<

bench-recommender: all
	@.ci/install-packages test
	PYTHONPATH=tests BLINDPICK_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -B \
		tests/bench/recommender_speed.py $(BENCH_ARGS)

bench-scale: all
	@.ci/install-packages test browser
	PYTHONPATH=tests BLINDPICK_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -B \
		tests/bench/scale_speed.py $(BENCH_ARGS)
