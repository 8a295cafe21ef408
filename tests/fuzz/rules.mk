# make fuzz          runs libFuzzer on each parser for FUZZ_SECONDS; -j2 runs two at a time
# make fuzz-tables   runs one of them, here fuzz_tables.c
#
# `make test` runs the same targets on seeded mutations, without clang.

FUZZ_SECONDS ?= 600
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_BUILD := build/fuzz
FUZZ_PARTS := $(patsubst %,$(BUILD)/obj/%.o,tests/fuzz/checks server/recommender/feedback/feedback_rows \
	server/recommender/feedback/feedback_csv server/recommender/feedback/feedback_table \
	server/recommender/feedback/feedback_layout \
	server/sampler/experiments/round_order server/sampler/experiments/experiment \
	server/sampler/experiments/arm_patch server/sampler/experiments/first_entries \
	server/sampler/pools/pool_state server/sampler/pools/pool_intake server/sampler/pools/pool_prior \
	server/sampler/experiments/arm_upload \
	client/run/trials/score_line) \
	$(SERVER) $(DESIGN) $(SHARED)

TEST_PROGRAMS += $(FUZZ_NAMES:%=$(BUILD)/tests/mutate_%)

.PHONY: fuzz fuzz-programs $(FUZZ_NAMES:%=fuzz-%)

$(BUILD)/tests/mutate_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(BUILD)/obj/tests/fuzz/mutate.o \
		$(FUZZ_PARTS)
	$(call link,$(SERVER_LIBS))

$(BUILD)/tests/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(BUILD)/obj/tests/fuzz/libfuzzer.o \
		$(FUZZ_PARTS)
	$(call link,-fsanitize=fuzzer $(SERVER_LIBS))

fuzz-programs:
	@.ci/install-packages build fuzz
	@$(MAKE) --no-print-directory -s BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='-O1 -g' STRICT= \
		SANITIZE=fuzzer-no-link,address,undefined $(FUZZ_NAMES:%=$(FUZZ_BUILD)/tests/fuzz_%)

fuzz: $(FUZZ_NAMES:%=fuzz-%)

$(FUZZ_NAMES:%=fuzz-%): fuzz-%: fuzz-programs
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	@OPENBLAS_NUM_THREADS=1 $(FUZZ_BUILD)/tests/fuzz_$* -max_total_time=$(FUZZ_SECONDS) \
		-max_len=2048 -timeout=20 -dict=tests/fuzz/words.dict -artifact_prefix=$(FUZZ_BUILD)/$*- \
		$(FUZZ_BUILD)/corpus/$* tests/fuzz/seeds/$* 2>$(FUZZ_BUILD)/$*.log || \
		{ tail -n 60 $(FUZZ_BUILD)/$*.log; exit 1; }
	@echo "$*: $$(grep '^Done' $(FUZZ_BUILD)/$*.log)"

# The readers' unit test fails each allocation in turn.
$(BUILD)/tests/test_formats: private LDFLAGS += -Wl,--wrap=memory_new,--wrap=memory_resize
