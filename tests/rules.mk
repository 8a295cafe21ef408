# Tests and linters. PYTEST_ARGS narrows a run, as in: make check PYTEST_ARGS='-k feedback'

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(filter-out $(BUILD)/obj/tests/unit/test_%,$(call objects,tests/unit))
# Further programs that the Python tests run. The other rules.mk files add to it.
TEST_PROGRAMS += $(UNIT_TESTS)
PYTEST = BLINDPICK_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest -c tests/pytest.ini
# The tests mostly wait. A file stays on one worker, so that its fixtures are made once.
SIDE_BY_SIDE := -n $(JOBS) --maxprocesses 4 --dist loadfile

.PHONY: test check test-programs lint format

$(BUILD)/tests/test_%: $(BUILD)/obj/tests/unit/test_%.o $(BUILD)/lib/unit-support.a $(SERVER) \
		$(DESIGN) $(ESTIMATE) $(SHARED)
	$(call link,-lcmocka $(SERVER_LIBS))

$(BUILD)/lib/unit-support.a: $(UNIT_SUPPORT)
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) rcs $@ $^

test:
	@.ci/install-packages build test
	@$(MAKE) --no-print-directory check

test-programs: all $$(TEST_PROGRAMS)

check:
	@$(MAKE) --no-print-directory -s -j$(JOBS) test-programs
	$(PYTEST) $(or $(PYTEST_ARGS),$(SIDE_BY_SIDE) tests)

C_FILES = $(shell find common server client tests -name '*.[ch]')
SHELL_FILES = $(shell grep -rlE '^(#!/bin/(ba)?sh|# shellcheck shell)' .ci server client tests docs)
TIDY_TARGETS = $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- -std=c11 $(INCLUDES) 2>$@.log || { cat $@.log; exit 1; }
	@touch $@

# Further checks, which the other rules.mk files add to LINTERS.
lint: $(TIDY_TARGETS) $$(LINTERS)
	@clang-format --dry-run --Werror $(C_FILES)
	shellcheck $(SHELL_FILES)
	$(PYTHON) -m flake8 tests

format:
	@clang-format -i $(C_FILES)
