# make bench-model   the default model: a large history, a large answer, and regret on exact kernels

.PHONY: bench-model

$(BUILD)/bench/model: $(BUILD)/obj/tests/bench/model.o $(TRIALS) $(SHARED)
	$(call link,)

bench-model: $(BUILD)/bench/model
	$< history
	$< answer
	$< exact
