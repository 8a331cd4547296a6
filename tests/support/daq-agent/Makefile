# Builds the agent, its tests and its fuzzer with ASan and UBSan. It runs in daq-agent/, whose rules
# it uses; `./build` starts it.
OUT := ../artifacts/daq-tests
CC := clang
CFLAGS := -Og -gline-tables-only -fno-omit-frame-pointer -fsanitize=address,undefined \
	-fno-sanitize-recover=all
tests := ../tests
support := $(tests)/support/daq-agent

.PHONY: tests
tests: $(OUT)/tests $(OUT)/fuzz $(OUT)/scits-daq

include Makefile

test_sources := $(filter-out $(support)/fuzz.c,$(wildcard $(tests)/*/daq-agent/*.c))
test_objects := $(test_sources:$(tests)/%.c=$(OUT)/test-objects/%.o)
fuzzed := net/frame net/checksum net/checksum_neon receive/control_parser \
	account/sequence account/sequence_spec account/tracker base/values tools/capture_reader \
	relay/routes
fuzz_objects := $(fuzzed:%=$(OUT)/fuzz-objects/%.o) $(OUT)/objects/base/error.o

$(OUT)/tests: $(test_objects) $(tool_objects) $(library_objects)
	$(CC) $(CFLAGS) $^ $(LDLIBS) -lcmocka -Wl,--wrap=bpf_link_create,--wrap=ioctl -o $@

$(OUT)/test-objects/%.o: $(tests)/%.c
	@mkdir -p $(@D)
	$(compile) -O0 -I$(support) -c $< -o $@

$(OUT)/fuzz: $(OUT)/test-objects/support/daq-agent/fuzz.o $(fuzz_objects)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $^ -lm -lxxhash -o $@

$(OUT)/fuzz-objects/%.o: src/%.c
	@mkdir -p $(@D)
	$(compile) -fsanitize=fuzzer-no-link -c $< -o $@

-include $(wildcard $(OUT)/test-objects/*/*/*.d $(OUT)/fuzz-objects/*/*.d)
