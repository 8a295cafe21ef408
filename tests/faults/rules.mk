# make test-postgres   runs the system tests again, with the daemons on PostgreSQL
# make test-threads    runs mixed load under ThreadSanitizer
# make soak            runs the fault tests in their long form

.PHONY: test-postgres test-threads soak

FAULTY := $(BUILD)/tests/faulty-sampler $(BUILD)/tests/faulty-recommender
TEST_PROGRAMS += $(FAULTY) $(BUILD)/tests/full_disk.so
WRAPPED := memory_new memory_resize sqlite3_open_v2 sqlite3_prepare_v3 sqlite3_step \
	PQsendQuery PQsendQueryParams PQgetResult

$(BUILD)/tests/faulty-sampler: $(BUILD)/obj/tests/faults/inject.o $(SAMPLER)
$(BUILD)/tests/faulty-recommender: $(BUILD)/obj/tests/faults/inject.o $(RECOMMENDER)
$(FAULTY):
	$(call link,$(WRAPPED:%=-Wl$(comma)--wrap=%) $(SERVER_LIBS))

# Without sanitizers, since the shell of a trial loads it too.
$(BUILD)/tests/full_disk.so: tests/faults/full_disk.c tests/faults/orders.h
	@mkdir -p $(@D)
	$(CC) -std=c11 $(INCLUDES) $(WARNINGS) $(CFLAGS) -shared -fPIC -o $@ $<

test-postgres:
	@.ci/install-packages build test servers
	@BLINDPICK_TEST_DATABASE=postgres $(MAKE) --no-print-directory check \
		PYTEST_ARGS='$(or $(PYTEST_ARGS),$(SIDE_BY_SIDE) tests/system)'

# Only the daemons are built, as the rest has no threads to check.
ifeq ($(SANITIZE),thread)
test-threads:
	@$(MAKE) --no-print-directory -s -j$(JOBS) $(BIN)/blindpick-sampler $(BIN)/blindpick-recommender
	$(PYTEST) tests/faults/test_mixed_load.py
else
test-threads:
	@$(MAKE) --no-print-directory SANITIZE=thread $@
endif

soak: export BLINDPICK_TEST_SOAK := 1
soak: export PYTEST_TIMEOUT := 0
soak:
	@.ci/install-packages build test servers
	$(MAKE) --no-print-directory check PYTEST_ARGS='-s tests/faults/test_kills.py'
	$(MAKE) --no-print-directory check SANITIZE=address,undefined \
		PYTEST_ARGS='-s tests/faults --ignore tests/faults/test_kills.py'
	$(MAKE) --no-print-directory test-threads
