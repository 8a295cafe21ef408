# make bench-groups        measures answers about groups of tasks; BENCH_ARGS may name sets of scores

.PHONY: bench-groups

bench-groups: all
	PYTHONPATH=tests BLINDPICK_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -B \
		tests/bench/groups.py $(BENCH_ARGS)
