# How good the answers are.
#   make bench-paper      the paper's rates and regret_bound; FIGURES=docs/figures redraws the plots
#   make bench-gauntlet   how often a sure claim is wrong, in made-up worlds; takes GAUNTLET_ARGS
#   make bench-real       the defaults on real scores; takes REAL_ARGS
# Either of the last two lists its arguments for --help.

FIGURES ?= $(BUILD)/figures
PAPER_SOURCES := $(wildcard tests/bench/paper*.c) client/terminal/files.c client/terminal/terminal.c \
	$(addprefix client/replay/,parallel.c plot.c)
GAUNTLET_SOURCES := $(wildcard tests/bench/gauntlet*.c)
TEST_PROGRAMS += $(BUILD)/bench/gauntlet

.PHONY: bench-paper bench-gauntlet bench-real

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
	PYTHONPATH=tests BLINDPICK_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -B tests/bench/real_scores.py \
		$(REAL_ARGS)
