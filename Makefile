# make          builds build/bin/ and installs nothing
# make demo     installs missing packages, builds, and plays one experiment on a generated crowd
# make test     installs missing packages, builds, and runs the tests
# make lint     runs the formatter check and the linters
#
# SANITIZE=address,undefined or SANITIZE=thread builds and tests in a folder of its own.

comma := ,
BUILD := build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
BIN := $(BUILD)/bin
# Debian's own interpreter is the one that sees Debian's python3-* packages.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
JOBS := $(shell nproc)

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wvla -Wwrite-strings $(if $(STRICT),-Werror)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
packages = $(shell pkg-config $(1) $(2) 2>/dev/null)
INCLUDES := -iquote . -D_GNU_SOURCE $(patsubst -I%,-isystem %,$(call packages,--cflags-only-I,\
	openblas libpq))
# Contraction is off because the compensated sums depend on each operation's own rounding.
COMPILE = $(CC) -std=c11 -pthread -ffp-contract=off -fstack-protector-strong $(INCLUDES) \
	$(WARNINGS) $(SANITIZER_FLAGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(SANITIZER_FLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -Wl,-z,relro,-z,now \
	-Wl,--export-dynamic-symbol=omp_get_max_threads

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(shell find $(1) -name '*.c')))
archives = $(patsubst %,$(BUILD)/lib/%.a,$(1))

# What each program is made of. The sampler gets no estimate/, and the recommender neither design/
# nor libcurl.
SHARED := $(call archives,$(addprefix common/,documents table json schedule linalg base))
DESIGN := $(call archives,common/design)
ESTIMATE := $(call archives,common/estimate)
TRIALS := $(call archives,common/trials) $(DESIGN) $(ESTIMATE)
SERVER := $(call archives,server/daemon server/http server/store server/db)
COMMON_LIBS := -ljansson -lcsv -lxxhash -lunistring -llapacke -lopenblas -lm
SERVER_LIBS := -lmicrohttpd -lgnutls -lsqlite3 -lpq

SAMPLER := $(call objects,server/sampler) $(SERVER) $(DESIGN) $(SHARED)
RECOMMENDER := $(call objects,server/recommender) $(SERVER) $(ESTIMATE) $(SHARED)
CLIENT := $(call objects,client) $(TRIALS) $(SHARED)
PROGRAMS := $(BIN)/blindpick-sampler $(BIN)/blindpick-recommender $(BIN)/blindpick

.PHONY: all demo clean
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

all: $(PROGRAMS)

# $(call link,LIBRARIES) leaves a map beside the program, from which the tests check the split.
define link
@mkdir -p $(@D) $(BUILD)/map
$(LINK) -Wl,-Map=$(BUILD)/map/$(@F).map -o $@ $^ $(1) $(COMMON_LIBS) $(LDLIBS)
endef

$(BIN)/blindpick-sampler: $(SAMPLER)
	$(call link,$(SERVER_LIBS))

$(BIN)/blindpick-recommender: $(RECOMMENDER)
	$(call link,$(SERVER_LIBS))

$(BIN)/blindpick: $(CLIENT)
	$(call link,-lcurl)

$(BUILD)/lib/%.a: $$(call objects,$$*)
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) rcs $@ $^

# The passes over the arms are short loops, which -O2 alone leaves unvectorised.
$(BUILD)/obj/common/estimate/% $(BUILD)/obj/common/design/% $(BUILD)/obj/common/schedule/% \
	$(BUILD)/obj/common/linalg/%: COMPILE += -ftree-vectorize

embedded = $(wildcard $(foreach type,json html css js svg,$(1)*.$(type) $(1)*/*.$(type)))

$(BUILD)/obj/%.o: %.c $$(call embedded,$$(dir $$*))
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

demo:
	@.ci/install-packages build
	@$(MAKE) --no-print-directory -s -j$(JOBS) all
	$(BIN)/blindpick demo

clean:
	rm -rf build

include $(sort $(wildcard tests/*.mk tests/*/*.mk server/*/*.mk common/*/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
