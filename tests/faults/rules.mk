# make test-postgres   runs the system tests again, with the daemons on PostgreSQL

.PHONY: test-postgres

test-postgres:
	@BLINDPICK_TEST_DATABASE=postgres $(MAKE) --no-print-directory check \
		PYTEST_ARGS='$(or $(PYTEST_ARGS),tests/system)'
