BUILD ?= build
CFLAGS ?= -O2 -g
PROJECT_CFLAGS = -std=c17 -D_XOPEN_SOURCE=700 -Ilib -fopenmp -ffp-contract=off -fno-math-errno \
    -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
    $(shell pkg-config --cflags hdf5-serial gsl yaml-0.1)
LIBS := $(shell pkg-config --libs hdf5-serial gsl yaml-0.1) -lm

SETS = portable avx2 avx512
FLAGS_avx2 = -mavx2 -mfma
FLAGS_avx512 = -mavx512f -mfma
PER_SET = $(wildcard lib/kernel/simd/*.c)
OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard lib/*/*.c)) $(BUILD)/commit.o \
    $(foreach set,$(SETS),$(patsubst %.c,$(BUILD)/%.$(set).o,$(PER_SET)))

all: $(BUILD)/libperiapse.a $(if $(wildcard cmd/*.c),$(BUILD)/periapse)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) -MMD -c $< -o $@

define set_rule
$(BUILD)/%.$(1).o: %.c
	@mkdir -p $$(@D)
	$$(CC) $$(PROJECT_CFLAGS) $$(CFLAGS) $$(FLAGS_$(1)) -DPERI_SET=$(1) -MMD -c $$< -o $$@
endef
$(foreach set,$(SETS),$(eval $(call set_rule,$(set))))

$(BUILD)/commit.o:
	@mkdir -p $(@D)
	echo 'const char peri_commit[] = "unknown";' | $(CC) -x c -c - -o $@

$(BUILD)/libperiapse.a: $(OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/periapse: $(patsubst %.c,$(BUILD)/%.o,$(wildcard cmd/*.c)) $(BUILD)/libperiapse.a
	$(CC) -fopenmp $(CFLAGS) $^ $(LIBS) -o $@

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(BUILD)/libperiapse.a
	$(CC) -fopenmp $(CFLAGS) $^ $(LIBS) -lcmocka -o $@

.SECONDARY:
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
