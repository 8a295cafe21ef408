# How good the answers are.
#   make bench-paper      the paper's rates and regret_bound; FIGURES=docs/figures redraws the plots
#   make bench-gauntlet   how often a sure claim is wrong, in made-up worlds; takes GAUNTLET_ARGS
#   make bench-real       the defaults on real scores; takes REAL_ARGS
#   make bench-answers    the pick and the labels on real answers, and their speed; takes ANSWERS_ARGS
#   make bench-threshold  the calls at a bar, on real scores and answers; takes THRESHOLD_ARGS
# Each of the last four lists its arguments for --help.

FIGURES ?= $(BUILD)/figures
PAPER_SOURCES := $(wildcard tests/bench/paper*.c) client/terminal/files.c client/terminal/terminal.c \
	$(addprefix client/replay/,parallel.c plot.c)
GAUNTLET_SOURCES := $(wildcard tests/bench/gauntlet*.c)
TEST_PROGRAMS += $(BUILD)/bench/gauntlet

.PHONY: bench-answers bench-paper bench-gauntlet bench-real bench-threshold

$(BUILD)/bench/paper: $(PAPER_SOURCES:%.c=$(BUILD)/obj/%.o) $(TRIALS) $(SHARED)
	$(call link,)

$(BUILD)/bench/gauntlet: $(GAUNTLET_SOURCES:%.c=$(BUILD)/obj/%.o) $(TRIALS) $(SHARED)
	$(call link,)

bench-paper: $(BUILD)/bench/paper
	@mkdir -p $(FIGURES)
	$< $(FIGURES)

bench-gauntlet: $(BUILD)/bench/gauntlet
	$< $(GAUNTLET_ARGS)

bench-real: $(BIN)/blindpick
	@.ci/install-packages test
	PYTHONPATH=tests BLINDPICK_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -B tests/bench/real_scores.py \
		$(REAL_ARGS)

bench-threshold: all
	PYTHONPATH=tests BLINDPICK_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -B \
		tests/bench/threshold.py $(THRESHOLD_ARGS)

bench-answers: all
	PYTHONPATH=tests BLINDPICK_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -B tests/bench/answers.py \
		$(ANSWERS_ARGS)
	PYTHONPATH=tests BLINDPICK_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -B tests/bench/answers.py \
		--repeats 0
