# make bench-pools   times a pool of 100,000 workers with 100 experiments; it needs 8 GB of memory

.PHONY: bench-pools

bench-pools: all
	@.ci/install-packages test
	PYTHONPATH=tests BLINDPICK_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -B \
		tests/bench/pool_speed.py $(BENCH_ARGS)
