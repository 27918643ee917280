# docs/install.md and docs/development.md describe the targets and variables.
BUILD ?= build
CFLAGS ?= -O2 -g
VENV ?= .deps/venv
JOBS ?= $(shell n=$$(nproc 2>/dev/null || echo 2); echo $$((n < 8 ? n : 8)))

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all mpi unit demo pictures fuzz bench docs lint lint-file analyse clean FORCE
.PHONY: test test-all test-cases test-sanitized test-cluster test-readers

# Tools and flags

program = $(or $(shell scripts/find-dep program $(1)),$(firstword $(1)))
ifeq ($(origin CC),default)
CC := $(call program,cc gcc clang)
endif
ifeq ($(origin AR),default)
AR := $(call program,ar gcc-ar)
endif

# Variables from make's command line reach $(shell) only from make 4.4 on.
quote = '$(subst ','\'',$(1))'
find_flags = $(shell HDF5_DIR=$(call quote,$(value HDF5_DIR)) \
    PKG_CONFIG_PATH=$(call quote,$(value PKG_CONFIG_PATH)) scripts/find-dep $(1))
INCLUDES := $(call find_flags,cflags hdf5 gsl yaml qhull zlib erfa cmocka)
LIBS := $(call find_flags,libs hdf5 gsl yaml qhull zlib erfa) -ldl -lm $(LDLIBS)
UNIT_LIBS := $(call find_flags,libs cmocka)

UNSAFE_MATH := $(filter -Ofast -ffast-math -funsafe-math-optimizations -ffinite-math-only \
    -fassociative-math -freciprocal-math -fno-signed-zeros -fno-honor-nans -fno-honor-infinities \
    -ffp-model=fast,$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS))
ifneq ($(UNSAFE_MATH),)
$(error remove $(UNSAFE_MATH): it would hide NaNs and make results depend on the optimiser)
endif

WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
SOURCE_FLAGS = -std=c17 -D_XOPEN_SOURCE=700 -Ilib -I$(BUILD)/generated $(INCLUDES) $(CPPFLAGS) -fopenmp $(WARNINGS)
# The floating-point flags come last, where CFLAGS cannot undo them.
ALL_CFLAGS = $(CFLAGS) -fPIC -fvisibility=hidden -ffp-contract=off -fno-math-errno
COMPILE = $(CC) $(SOURCE_FLAGS) $(ALL_CFLAGS)
LINK = $(CC) -fopenmp $(ALL_CFLAGS) $(LDFLAGS)
SANITIZERS = -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

# A source that uses OF_SET, or a macro that does, is compiled once per kernel set. The emulated set lets
# the unit tests run the AVX-512 kernels on any processor; optimised, it would take minutes to compile.
SETS := portable $(if $(filter x86_64% amd64%,$(shell $(CC) -dumpmachine 2>/dev/null)),avx2 avx512)
UNIT_SETS = avx512_emulated
FLAGS_avx2 = -mavx2 -mfma
FLAGS_avx512 = -mavx512f -mfma
FLAGS_avx512_emulated = -Itests/support -Wno-psabi -O0

# GCC can interleave the long chains of these kernels, which gains up to a tenth.
SCHEDULING := $(shell flags='-fschedule-insns -fsched-pressure'; \
    $(CC) -Werror $$flags -E -x c /dev/null >/dev/null 2>&1 && echo $$flags)
$(patsubst %,$(BUILD)/lib/kernel/%.avx2.o,direct/mixed fmm/p2p): TUNING = $(SCHEDULING)
$(BUILD)/lib/force/terms/fields/%.o: TUNING = $(SCHEDULING)
$(BUILD)/lib/kernel/kepler/planets.avx512.o: TUNING = $(SCHEDULING)

# Sources

objects = $(patsubst %.c,$(BUILD)/%.o,$(sort $(1)))
sources = $(shell find $(1) -name '*.c' 2>/dev/null)
LIB_SOURCES := $(call sources,lib)
SET_SOURCES := $(shell grep -lE 'OF_SET|PERI_EFFECT|PERI_FORMULA_FIELD' $(LIB_SOURCES) /dev/null)
set_objects = $(foreach set,$(1),$(patsubst %.o,%.$(set).o,$(call objects,$(SET_SOURCES))))

MPI_OBJECT = $(BUILD)/lib/comm/mpi.o
LIB_OBJECTS = $(filter-out $(MPI_OBJECT),$(call objects,$(filter-out $(SET_SOURCES),$(LIB_SOURCES)))) \
    $(call set_objects,$(SETS))
CMD_OBJECTS = $(call objects,$(wildcard cmd/*.c))
UNIT_MAINS := $(call objects,$(shell find tests -name 'test_*.c' 2>/dev/null))
UNIT_SUPPORT = $(call set_objects,$(UNIT_SETS))
UNIT_TESTS = $(UNIT_MAINS:.o=)
FUZZ_OBJECTS = $(call objects,$(wildcard tests/fuzz/*.c))
OBJECTS = $(LIB_OBJECTS) $(MPI_OBJECT) $(CMD_OBJECTS) $(UNIT_MAINS) $(UNIT_SUPPORT) $(FUZZ_OBJECTS)
GENERATED = $(BUILD)/commit.o $(BUILD)/examples.o

# Building

all: $(BUILD)/libperiapse.a $(BUILD)/libperiapse.so $(BUILD)/periapse

$(BUILD)/libperiapse.a: $(LIB_OBJECTS) $(BUILD)/commit.o $(BUILD)/objects.txt
	rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

# The number rises when a program that was compiled against periapse.h would break. The library is
# never unloaded, since OpenMP's threads outlive its calls.
SONAME = libperiapse.so.0
LINK_SHARED = $(LINK) -shared -Wl,-soname,$(SONAME),-z,nodelete,--version-script=scripts/package/exports.map

$(BUILD)/$(SONAME): $(LIB_OBJECTS) $(BUILD)/commit.o $(BUILD)/objects.txt scripts/package/exports.map
	$(LINK_SHARED) $(filter %.o,$^) $(LIBS) -o $@

$(BUILD)/libperiapse.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

$(BUILD)/periapse: $(CMD_OBJECTS) $(BUILD)/examples.o $(BUILD)/libperiapse.a
	$(LINK) $^ $(LIBS) -o $@

# Only one file sees MPI. It stands before the library, whose serial transport is then never linked.
MPICC ?= $(call program,mpicc)

mpi: $(BUILD)/periapse-mpi

$(BUILD)/periapse-mpi: $(CMD_OBJECTS) $(BUILD)/examples.o $(MPI_OBJECT) $(BUILD)/libperiapse.a
	OMPI_CC=$(call quote,$(CC)) MPICH_CC=$(call quote,$(CC)) \
	    $(MPICC) -fopenmp $(ALL_CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

# Both MPIs' wrappers show their command line with -show.
MPI_INCLUDES = $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show 2>/dev/null)))
$(MPI_OBJECT): $(BUILD)/mpi.txt
$(MPI_OBJECT): private TUNING = $(MPI_INCLUDES)
$(MPI_OBJECT:.o=.tidy) $(MPI_OBJECT:.o=.analysed): private TIDY_FLAGS = $(MPI_INCLUDES)

$(BUILD)/mpi.txt: FORCE
	@MPICC=$(call quote,$(MPICC)) scripts/install-deps --check mpi
	@$(call refresh,{ $(MPICC) -show 2>/dev/null || echo $(call quote,$(MPICC)); })

# The cluster tests run under MPICH too. mpi.c gets no object here, so the two cannot be mixed up.
MPICH = .deps/mpich

$(BUILD)/periapse-mpich: lib/comm/mpi.c $(CMD_OBJECTS) $(BUILD)/examples.o $(BUILD)/libperiapse.a \
    $(MPICH)/include/mpi.h
	MPICH_CC=$(call quote,$(CC)) $(MPICH)/bin/mpicc $(SOURCE_FLAGS) $(ALL_CFLAGS) $(LDFLAGS) \
	    $(filter-out %.h,$^) $(LIBS) -Xlinker -rpath -Xlinker $(call quote,$(CURDIR)/$(MPICH)/lib) -o $@

unit: $(UNIT_TESTS)

$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(BUILD)/libperiapse.a
	$(LINK) $^ $(UNIT_LIBS) $(LIBS) -o $@

$(GENERATED): %.o: %.c $(BUILD)/found-build
	$(COMPILE) -Icmd -MMD -MP -c $< -o $@

$(UNIT_MAINS) $(UNIT_SUPPORT): | $(BUILD)/found-unit
$(BUILD)/tests/%: private SOURCE_FLAGS += -Itests/support

# $(1) is the infix of the file name, and $(2) the added flags. clang-tidy depends on the object in
# order to share its list of headers.
define source_rules
$(BUILD)/%$(1).o: %.c $(BUILD)/found-build
	@mkdir -p $$(@D)
	$$(COMPILE) $(2) $$(TUNING) -MMD -MP -c $$< -o $$@

$(BUILD)/%$(1).tidy: %.c $(BUILD)/%$(1).o .clang-tidy
	$$(call tidy,$(2),'--checks=-clang-analyzer-*')

$(BUILD)/%$(1).analysed: %.c $(BUILD)/%$(1).o .clang-tidy
	$$(call tidy,$(2))
endef
$(eval $(call source_rules))
$(foreach set,$(SETS) $(UNIT_SETS),\
    $(eval $(call source_rules,.$(set),-DPERI_SET=$(set) $(FLAGS_$(set)))))

$(BUILD)/found-build $(BUILD)/found-unit: $(BUILD)/found-%: $(BUILD)/flags.txt
	@scripts/install-deps --check $*
	@touch $@

# Writes a command's output to the target, whose date moves only if its contents do. Two makes may
# do so at once.
refresh = new=$@.$$$$ && mkdir -p $(@D) && $(1) >$$new && { cmp -s $$new $@ && rm $$new || mv $$new $@; }

$(BUILD)/flags.txt: FORCE
	@$(call refresh,printf '%s\n' $(call quote,$(COMPILE) $(LINK) $(LIBS) $(UNIT_LIBS) \
	    $(foreach set,$(SETS) $(UNIT_SETS),$(FLAGS_$(set)))))

$(BUILD)/objects.txt: FORCE
	@$(call refresh,echo $(OBJECTS))

# Without a .git of its own, git would report the commit of an enclosing repository. A tarball
# has its commit in .commit.
$(BUILD)/commit.c: FORCE
	@$(call refresh,printf '#include "base/version.h"\nconst char peri_commit[] = "%s";\n' \
	    "$$(test -e .git && git rev-parse -q --verify --short=12 HEAD 2>/dev/null || \
	    cat .commit 2>/dev/null || echo unknown)")

# The lowest order serves the first pass of the fmm, and lib/force/fmm/fmm.c chooses among the others.
$(BUILD)/generated/expansions.h: scripts/expansions.awk Makefile
	mkdir -p $(@D) && awk -v orders="2 5 7" -f $< >$@

$(filter $(BUILD)/lib/kernel/fmm/%,$(OBJECTS)): $(BUILD)/generated/expansions.h

$(BUILD)/examples.c: FORCE
	@$(call refresh,scripts/embed-examples configs)

-include $(wildcard $(OBJECTS:.o=.d) $(GENERATED:.o=.d))

# Targets that install first go on in a second make, which looks the libraries up afresh.

PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
PLOT = PYTHONPATH=scripts $(VENV)/bin/python -m periapse.plot

demo:
	@scripts/install-deps build
	@$(MAKE) -s $(PARALLEL) all
	$(BUILD)/periapse run configs/galaxy-collision.yaml -o results/galaxy-collision --overwrite
	$(BUILD)/periapse run configs/figure-eight.yaml -o results/figure-eight --overwrite
	@scripts/install-deps plot
	$(PLOT) results/figure-eight -o results/figure-eight.png
	$(PLOT) results/galaxy-collision -o results/galaxy-collision.png
	@echo "Look at results/galaxy-collision.png and results/figure-eight.png."
	@echo "The runs are beside them, for ParaView, h5py, yt or pynbody."

pictures:
	@scripts/install-deps build plot
	@$(MAKE) -s $(PARALLEL) all
	PERIAPSE=$(call quote,$(abspath $(BUILD)/periapse)) \
	    $(VENV)/bin/python scripts/pictures.py docs/pictures

# Python cannot load a sanitized library, and so is left to find the ordinary one.
PYTEST = env PERIAPSE=$(call quote,$(abspath $(BUILD)/periapse)) \
    $(if $(PERIAPSE_SANITIZED),,PERIAPSE_LIBRARY=$(call quote,$(abspath $(BUILD)/$(SONAME)))) \
    $(VENV)/bin/python -m pytest -q -n $(JOBS) $(PYTEST_FLAGS)

test test-cases:
	@scripts/install-deps test
	@$(MAKE) -s $(PARALLEL) all unit
	@$(MAKE) -s $(PARALLEL) --keep-going --output-sync $(UNIT_TESTS:=.run)
	$(PYTEST) $(if $(filter test,$@),--quick) tests

# One after the other, since each takes every core.
test-all:
	@failed=; for part in test-cases test-cluster test-packages test-readers test-sanitized \
	    lint analyse; do $(MAKE) $$part || failed="$$failed $$part"; done; \
	    test -z "$$failed" || { echo "failed:$$failed" >&2; exit 1; }

# A sanitizer's own exit code of 1 would pass for an orderly failure of the program.
test-sanitized:
	ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1 PERIAPSE_SANITIZED=1 \
	    UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 $(MAKE) test-cases BUILD=$(BUILD)/sanitized \
	    CFLAGS='-O1 -g1 -fno-omit-frame-pointer $(SANITIZERS)' \
	    PYTEST_FLAGS=$(call quote,-m "not resources and not long" $(PYTEST_FLAGS))

# One test at a time, because Slurm's daemons time out on busy cores.
test-cluster:
	@scripts/install-deps test cluster
	@$(MAKE) -s $(PARALLEL) all mpi $(BUILD)/periapse-mpich
	tests/cluster/isolate $(PYTEST) -n 0 -p no:cacheprovider tests/cluster

test-readers:
	@scripts/install-deps test readers
	@$(MAKE) -s $(PARALLEL) all
	$(PYTEST) --dist loadfile tests/readers

# Tests run side by side, where threads that spin would starve each other.
test test-cases test-cluster: export OMP_WAIT_POLICY = passive

$(UNIT_TESTS:=.run): %.run: % FORCE
	$<

bench:
	@scripts/install-deps bench
	@$(MAKE) -s $(PARALLEL) all mpi
	PYTHONPATH=scripts $(VENV)/bin/python -m bench $(BUILD)/periapse \
	    --only $(call quote,$(ONLY)) $(BENCH_FLAGS)

docs: $(BUILD)/periapse
	$< help --reference >$(BUILD)/reference.md
	mv $(BUILD)/reference.md docs/reference.md

clean:
	rm -rf $(BUILD)

include scripts/package/rules.mk

# Fuzzing. Only the folders that parse are instrumented; the ordinary library supplies the rest.

FUZZ_CC ?= $(call program,clang-14 clang)
FUZZ_TARGETS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 60
FUZZ = $(BUILD)/fuzz
FUZZ_CFLAGS = -O1 -g -ffp-contract=off $(SANITIZERS) -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
FUZZED = $(patsubst %.c,$(FUZZ)/%.o,$(filter-out tests/fuzz/fuzz_%,\
    $(call sources,lib/base lib/model lib/spec lib/io lib/sweep tests/fuzz)))
.SECONDARY: $(FUZZ_TARGETS:%=$(FUZZ)/fuzz_%) $(FUZZ_TARGETS:%=$(FUZZ)/tests/fuzz/fuzz_%.o)

fuzz:
	@scripts/install-deps fuzz
	@$(MAKE) -s $(PARALLEL) --keep-going $(FUZZ_TARGETS:%=run-fuzz-%)

$(FUZZ)/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(SOURCE_FLAGS) $(FUZZ_CFLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(FUZZ)/parsers.a: $(FUZZED) $(BUILD)/objects.txt
	rm -f $@ && $(AR) qcs $@ $(FUZZED)

$(FUZZ)/fuzz_%: $(FUZZ)/tests/fuzz/fuzz_%.o $(FUZZ)/parsers.a $(BUILD)/libperiapse.a
	$(FUZZ_CC) -fopenmp $(FUZZ_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) \
	    -Wl,--start-group $^ -Wl,--end-group $(LIBS) -o $@

run-fuzz-%: $(FUZZ)/fuzz_% FORCE
	tests/fuzz/run $(FUZZ) $* $(FUZZ_SECONDS) $(FUZZ_FLAGS)

-include $(wildcard $(FUZZED:.o=.d) $(FUZZ)/tests/fuzz/*.d)

# Lint

CLANG_FORMAT ?= $(call program,clang-format-14)
CLANG_TIDY ?= $(call program,clang-tidy-14 clang-tidy)
SHELLCHECK ?= $(call program,shellcheck)

# $(1) is added to the compiler's flags, and $(2) to clang-tidy's own.
tidy = @echo clang-tidy $< $(1) && $(CLANG_TIDY) --quiet $(2) $< -- \
    $(SOURCE_FLAGS) -fno-caret-diagnostics $(1) $(TIDY_FLAGS) && touch $@

lint analyse:
	@scripts/install-deps lint
	@$(MAKE) -s $(PARALLEL) --keep-going --output-sync run-$@

run-lint: lint-format lint-python lint-shell lint-layers $(OBJECTS:.o=.tidy) FORCE

run-analyse: $(OBJECTS:.o=.analysed) FORCE

lint-format: FORCE
	$(CLANG_FORMAT) --dry-run -Werror $$(find lib cmd tests -name '*.[ch]')

lint-python: FORCE
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check scripts tests
	$(VENV)/bin/mypy

lint-shell: FORCE
	$(SHELLCHECK) $$(grep -rlE '^#(!| shellcheck shell=).*sh$$' scripts .ci tests/cluster tests/fuzz tests/packages)

lint-layers: FORCE
	$(VENV)/bin/python scripts/check_layers.py

lint-file: $(filter $(foreach c,$(FILE),$(BUILD)/$(c:.c=).%),$(OBJECTS:.o=.analysed))
	$(CLANG_FORMAT) --dry-run -Werror $(or $(FILE),$(error name the C files: FILE="a.c b.h"))
