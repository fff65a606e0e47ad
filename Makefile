# `make help` lists the targets.
PREFIX ?= /usr/local
CARGO ?= cargo
CARGO_TARGET_DIR ?= target
NVCC ?= nvcc

PROGRAMS := $(basename $(notdir $(wildcard crates/bin/*.rs)))
SHELL_SOURCES := .ci/run $(shell grep -rlE '^.!/(usr/bin/env bash|bin/sh)' scripts examples tests)
PYTHON_SOURCES := $(shell find crates examples scripts tests/rocm -name '*.py')
RELEASE := $(abspath $(CARGO_TARGET_DIR))/release
CONV_DRIVER := $(wildcard examples/conv-driver/*.?pp)
GEMM_SUBJECT := $(wildcard examples/gemm-subject/*.?pp)
BENCHMARKS ?= $(foreach name,gate timeline bisect search checker,'$(CARGO) bench --locked --workspace --bench $(name)') \
	$(sort $(shell find scripts/bench -type f -executable))
# .ci/run installs ruff and mypy in build/linters.
export PATH := $(RELEASE):$(abspath scripts):$(abspath build/linters/bin):$(PATH)

.PHONY: help build compilers demo test lint bench install dist tune rocprim-tune miopen-perf perf-gate algo-cache-test
.PHONY: triton test-rocm debug-build demo-bisect akg akg-cuda akg-cases akg-classic
.DELETE_ON_ERROR:

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 18

build: ## Build the filters and tools
	$(CARGO) build --release --locked

# The demo and the tests share an unoptimised build, which takes a third of the time.
debug-build:
	$(CARGO) build --workspace --locked

demo: export PATH := $(abspath $(CARGO_TARGET_DIR))/debug:$(PATH)
demo: debug-build build/demo/old/bin/MIOpenDriver build/demo/new/bin/MIOpenDriver ## Catch a slowed kernel, with no GPU
	@echo "The new build has a slower forward kernel for 3x3 filters. The gate should name those cases."
	perf-gate --old build/demo/old --new build/demo/new --devices cpu --out build/demo/results \
		< examples/conv-driver/small-model.txt; test $$? = 1
	@echo "The gate failed, as it should. See build/demo/results/report.html."

demo-bisect: export PATH := $(abspath $(CARGO_TARGET_DIR))/debug:$(PATH)
demo-bisect: export GPUPIPE_BUILDS := $(abspath build/demo/bisect/builds)
demo-bisect: debug-build ## Find a planted commit among 30, with no GPU
	rm -rf build/demo/bisect && mkdir -p build/demo/bisect
	examples/bisect/make-history build/demo/bisect/project 's/define WASTED_PERCENT 0/define WASTED_PERCENT 60/' $(CONV_DRIVER)
	@echo "Change 19 slows the forward kernel for 3x3 filters, and change 15 does not compile."
	cd build/demo/bisect/project && perf-bisect good HEAD --devices cpu --out ../results \
		--build 'mkdir bin && $(CXX) -std=c++17 -O2 main.cpp -o bin/MIOpenDriver' < "$(CURDIR)/examples/bisect/cases.txt"; test $$? = 1
	test "$$(csv-merge --columns commit build/demo/bisect/results/culprits.jsonl | sed 1d | sort -u)" = \
		"$$(git -C build/demo/bisect/project rev-parse planted)"
	@echo "It named change 19 and no other, as it should."

compilers: ## Install NVRTC, nvcc, hiprtc and hipcc for the tests (needs pip, micromamba and apt)
	scripts/dev/install-compilers build/toolchains

triton: ## Install PyTorch and Triton for the tests, which need no GPU (needs micromamba)
	scripts/dev/install-triton build/triton

# Many tests wait for a child process, so there are more of them at once than cores.
test: export RUST_TEST_THREADS ?= $(shell echo $$((2 * $$(nproc))))
test: ## Run the tests
	$(CARGO) test --workspace --locked

test-rocm: debug-build ## Run the flows on the real ROCm programs and a null device (fetches 800 MB; needs apt)
	tests/rocm/run "$(or $(ROCM_ROOT),build/rocm-root)" "$(CARGO_TARGET_DIR)/debug" $(CHECKS)

lint: ## Run rustfmt, clippy, shellcheck, ruff and mypy
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets --locked -- -D warnings
	shellcheck -x $(SHELL_SOURCES)
	ruff check --no-cache . && ruff format --no-cache --check $(PYTHON_SOURCES)
	mypy --strict --ignore-missing-imports --cache-dir build/mypy $(PYTHON_SOURCES)

bench: build ## Measure against the targets, each beside its peers; fails if one is missed
	scripts/dev/bench $(BENCHMARKS)

install: build ## Install the programs, flows, man pages and completions under PREFIX
	scripts/dev/install "$(DESTDIR)$(PREFIX)" "$(RELEASE)" $(PROGRAMS)

# Zig's linker can target an older C library than this machine has.
SYSTEM := $(shell uname -m)
OLDEST_GLIBC := 2.28
DIST := $(abspath $(CARGO_TARGET_DIR))/$(SYSTEM)-unknown-linux-gnu/dist
build/zig/bin/cargo-zigbuild:
	python3 -m venv build/zig
	build/zig/bin/pip install --quiet cargo-zigbuild==0.24.1 ziglang==0.17.1

dist: export PATH := $(abspath build/zig/bin):$(PATH)
dist: build/zig/bin/cargo-zigbuild ## Pack a wheel, an archive and a .deb into build/, for glibc 2.28 and later (needs pip)
	$(CARGO) zigbuild --profile dist --locked --target $(SYSTEM)-unknown-linux-gnu.$(OLDEST_GLIBC)
	python3 -m ziglang c++ -target $(SYSTEM)-linux-gnu.$(OLDEST_GLIBC) -std=c++17 -O2 -s -w \
		examples/gemm-subject/main.cpp -o "$(DIST)/gemm-subject"
	WHEEL_PLATFORM=manylinux_$(subst .,_,$(OLDEST_GLIBC))_$(SYSTEM) scripts/dev/dist build "$(DIST)" $(PROGRAMS)

miopen-perf: build build/demo/old/bin/MIOpenDriver ## Run miopen-perf twice on the stand-in driver, and compare
	install -D -m 644 examples/conv-driver/small-model.txt build/demo/old/share/miopen/perf_models/small-model.txt
	for run in first second; do GPU_POOL_DEVICES=cpu scripts/miopen-perf --filename small-model.txt --repeat 5 \
		--install_path build/demo/old --results_path build/demo/$$run || exit; done
	scripts/miopen-perf --filename small-model.txt --compare_results --tolerance 25 \
		--old_results_path build/demo/first --results_path build/demo/second

perf-gate: build ## Gate two builds: make perf-gate OLD=DIR NEW=DIR CASES=FILE [ARGS=...]
	perf-gate --old "$(OLD)" --new "$(NEW)" $(ARGS) < "$(CASES)"

algo-cache-test: build ## Test a GEMM algorithm cache: make algo-cache-test [ARGS='-- SUBJECT...']
	scripts/algo-cache-test $(ARGS)

akg-cases: build ## Check and time the example AKG cases, with no GPU and no AKG
	akg-cases -d examples/akg -tr 100 -ci 1 --prebuilt

akg: ## Install classic AKG's CPU compiler (a download of 750 MB)
	scripts/dev/install-akg build/akg

akg-cuda: ## Install its GPU compiler too (needs micromamba)
	scripts/dev/install-akg build/akg cuda

akg-classic: build akg ## Check classic AKG on the static CPU cases of a folder: make akg-classic [CASES=DIR]
	rm -rf build/akg-classic && mkdir -p build/akg-classic
	grep -lE '"process": ?"cpu"' "$(or $(CASES),../shared/data/akg/cases)"/*.info | grep -v '_static.info$$' | \
		kernel-run --list --compile akg-compile-classic | csv-merge --where dynamic!=true --columns case | \
		tail -n +2 | xargs -d '\n' cp -t build/akg-classic
	akg-cases -d build/akg-classic -t $$(nproc) -c 1 --compile akg-compile-classic --records build/akg-classic.jsonl

# Renamed into place, since flows that run at once may each build it.
build/gemm-subject: $(GEMM_SUBJECT)
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 examples/gemm-subject/main.cpp -o $@.$$$$ && mv $@.$$$$ $@

build/cuda/gemm-subject: $(GEMM_SUBJECT)
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 -O2 -DWITH_CUBLASLT examples/gemm-subject/main.cpp -lcublasLt -o $@

tune: build ## Tune the example matrix multiply on the CPU
	@mkdir -p build/tune
	tune-search examples/matmul/cpu-space.toml --budget 60 --best build/tune/best.jsonl --html build/tune/report.html \
		-- kernel-run --device cpu --max-time 0.3 examples/matmul/matmul.toml > build/tune/results.jsonl
	@echo "See build/tune/report.html."

rocprim-tune: build ## Run rocprim-tune on a stand-in for rocPRIM; needs cmake, ninja and Google Benchmark
	@mkdir -p build/rocprim && cp -r examples/rocprim/stand-in/. build/rocprim
	scripts/rocprim-tune --source build/rocprim --compiler $(CXX) --devices cpu:0 --workers $$(nproc) --evals 3 --size 262144 \
		device_segmented_radix_sort_keys

build/demo/new/%: DEFINES := -DWASTED_PERCENT=60
build/demo/%/bin/MIOpenDriver: $(CONV_DRIVER)
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 $(DEFINES) examples/conv-driver/main.cpp -o $@

build/cuda/new/%: DEFINES := -DWASTED_PERCENT=8
build/cuda/%/bin/MIOpenDriver: $(CONV_DRIVER)
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 -O2 -arch=native $(DEFINES) -x cu examples/conv-driver/main.cpp -o $@
